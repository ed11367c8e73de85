// Parses a document with TinyXML-2, and walks it with a visitor in C#.
using System;
using Tinyxml2;
using static Check;

class Outline : XMLVisitor
{
    public string Text = "";

    public override bool VisitEnter(XMLElement element, XMLAttribute first)
    {
        GC.Collect();
        if (element.Name() == "bad")
            throw new FormatException("line " + element.GetLineNum());
        Text += "(" + element.Name() + (first == null ? "" : " " + first.Name() + "=" + first.IntValue());
        return base.VisitEnter(element, first);
    }

    public override bool VisitExit(XMLElement element)
    {
        Text += ")";
        return true;
    }

    public override bool Visit(XMLText text)
    {
        Text += " " + text.Value();
        return true;
    }
}

static class Tests
{
    public static void AVisitorSeesTheDocument()
    {
        using (var document = new XMLDocument())
        using (var outline = new Outline())
        {
            Equal(XMLError.XML_SUCCESS, document.Parse("<zoo pens='2'><cat>Zoë</cat><dog/></zoo>"));
            That(document.Accept(outline));
            Equal("(zoo pens=2(cat Zoë)(dog))", outline.Text);

            document.Parse("<zoo>\n<bad/></zoo>");
            Equal("line 2", Throws<FormatException>(() => document.Accept(outline)).Message);
        }
    }

    public static void AnElementKeepsItsDocument()
    {
        XMLNode root = null;
        ThenCollect(() =>
        {
            var document = new XMLDocument();
            document.Parse("<zoo pens='2'/>");
            root = document.FirstChild();
        });
        var element = (XMLElement)root;
        int pens = 0;
        Equal(XMLError.XML_SUCCESS, element.QueryIntAttribute("pens", ref pens));
        element.SetAttribute("pens", pens + 0.5);
        var printer = new XMLPrinter(IntPtr.Zero, true);
        element.GetDocument().Print(printer);
        Equal("<zoo pens=\"2.5\"/>", printer.CStr());
    }
}
