// Using tests/projects/zoo.txt: members, values and operators.
using System;
using System.Linq;
using Zoo;
using static Check;
using static Zoo.Globals;

namespace Zoo
{
    public partial class Point
    {
        public double Sum { get { return X + Y; } }
    }
}

static partial class Tests
{
    public static void MethodsFieldsAndPropertiesWork()
    {
        using (var dog = new Dog())
        {
            Equal("woof3", dog.Speak(3));
            Equal("woof1", ((Animal)dog).Speak());
            Equal(1005, dog.Digest(10));
            dog.Name = "Rex";
            dog.Diet = Diet.meat;
            Equal("Rex meat 4", dog.Title() + " " + dog.GetDiet() + " " + dog.Legs);
        }
        Animal.Births = 40;
        new Dog().Dispose();
        Equal(41 + 2 + 8, Animal.Births + Animal.Eyes + most_legs);
        Motto += "!";
        Equal("feed them!", Motto);
        Equal(3, new Point(1, 2).Sum);
        using (var hay = new Hay(9))
            Equal(9, hay.Grams);
        Equal(11, NumberOf(new Ticket()));
        Equal(-1, NumberOf(null));
    }

    public static void FieldsAreViewsOfTheirObject()
    {
        var pen = new Pen();
        pen.Gate_.State_ = Pen.Gate.State.open;
        pen.Gate_.Bolts = 5;
        pen.Gate_.Material = Pen.Gate.iron;
        Equal(1, pen.Gate_.Material);
        pen.Gate_.Charge = 1;
        pen.Gate_.Corners[1].Y = 6;
        pen.Gate_.Corners[0] = new Point(7, 8);
        pen.Gate_.Heights[2] = -3;
        Pen.Gate gate = pen.Gate_;
        Equal("open 5 3F800000", gate.State_ + " " + gate.Bolts + " " + gate.Code.ToString("X"));
        Equal("7,8 0,6 0 0 -3", string.Join(" ", gate.Corners) + " " + string.Join(" ", gate.Heights));
        Throws<IndexOutOfRangeException>(() => gate.Heights[3] = 1);
    }

    public static void OverloadsReachTheirOwnFunction()
    {
        Equal("int double bool mood kept", string.Join(" ", Which(1), Which(1.0), Which(true), Which(Mood.angry), Which(new Point())));
        Equal(-2, (int)Mood.angry);
        Equal(long.MinValue + uint.MaxValue, Widen(long.MinValue, @params: uint.MaxValue));
    }

    public static void TextIsUtf8()
    {
        Equal("é😀", Which("é😀"));
        Equal(null, Which((string)null));
        Equal(6UL, Bytes("é😀"));
        Equal("a\0b", Echo("a\0b"));
        Equal("", Echo(""));
        Throws<ArgumentException>(() => Which("a\0b"));
        Equal("string", Throws<ArgumentNullException>(() => Echo(null)).ParamName);
    }

    public static void ReferencesAndArraysAreWrittenAndRead()
    {
        int whole = 0;
        double rest = 0;
        bool negative = false;
        string text = "a";
        Split(-2.5, ref whole, ref rest, ref negative, ref text);
        That(whole == -2 && rest == -0.5 && negative && text == "a!");
        Animal found = null;
        That(FindResident(ref found) && found == Resident());
        Equal(6, Sum(new float[] { 1, 2, 3 }, 3));
        Equal(3, LastX(new[] { new Point(1, 2), new Point(3, 4) }));
    }

    public static void VectorsAreArrays()
    {
        That(Flip(new long[] { 1, long.MaxValue }).SequenceEqual(new[] { long.MaxValue, 1 }));
        Equal(0, Flip(new long[0]).Length);
        Equal("False True", string.Join(" ", Flip(new[] { true, false })));
        Equal("meat plants", string.Join(" ", Flip(new[] { Diet.plants, Diet.meat })));
        Equal("3,4", Flip(new[] { new Point(1, 2), new Point(3, 4) })[0].ToString());
        Equal("é", Flip(new[] { new string[0], new[] { "", "é" } })[0][1]);
        using (var dog = new Dog())
            That(ReferenceEquals(dog, Flip(new Animal[] { dog, null })[1]));
    }

    public static void OperatorsAreOperators()
    {
        var point = new Point(1, 2);
        Equal("-3,-6", (-(point + 2 * point)).ToString());
        That(point == new Point(1, 2) && point != new Point() && point != null && new Point() < point && point > new Point());
        That(new[] { point, new Point(1, 2), new Point() }.Distinct().Count() == 2 && !point.Equals(null));
        point[1] = 9;
        That(ReferenceEquals(point, point.OpAddAssign(new Point(1, 1))));
        That(point[1] == 10 && (bool)point && !(bool)new Point());
    }

    public static void NamesThatClashStayUsable()
    {
        var odd = new Zoo.Staff.Exception();
        var life = new Zoo.Staff.Lifetime();
        var found = new double[] { odd.Dispose_(), odd.Exception_(), odd.GetType(), new Zoo.Staff.Exception.Point().Lock, odd.Point_().X, odd.Native_, life.Size(), life.Size__, life.Size_() };
        Equal("123456789", string.Concat(found));
    }

    public static void CppExceptionsArrive()
    {
        var error = Throws<NativeException>(() => Fail(0));
        Equal("std::out_of_range: no such pen: é", error.NativeType + ": " + error.Message);
        Equal("C++ threw int", Throws<NativeException>(() => Fail(1)).Message);
        Equal("fine", Echo("fine"));
    }
}
