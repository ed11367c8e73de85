// Deriving from the classes of tests/projects/zoo.txt.
using System;
using System.Linq;
using Zoo;
using static Check;
using static Zoo.Globals;

class Cat : Animal
{
    public Func<int> Weigh = () => 4;

    public Cat(int legs = 4) : base("cat", legs) { }
    public override int Weight() { return Weigh(); }
    public override string Speak(int times) { return "miaow" + base.Speak(times); }
    public override string Kind() { return "félin"; }
    public override string Title() { return "Mr " + base.Title(); }
    public override Animal Clone() { return new Cat { Weigh = () => 5 }; }
    public override int Safely() { return Weigh(); }
    public override int Countdown(int n) { return 10 + base.Countdown(n); }
    protected override int Chew(int food) { return base.Chew(food) + Teeth() + Age++; }
    protected override int Secret() { return 100; }

    public override Point Move(Point from, Point by, ref int steps, ref string[] log)
    {
        steps *= 2;
        log = log.Concat(new[] { "crept" }).ToArray();
        return base.Move(from, by + by, ref steps, ref log);
    }
}

class Lion : Cat
{
    public override string Speak(int times) { return base.Speak(times).ToUpper(); }
}

class Puppy : Dog
{
    public override string Speak(int times) { return "little " + base.Speak(times); }
    public override Animal Clone() { return new Puppy(); }
    public override int Weight() { return 3; }
}

class Mallard : Duck
{
    public override int Swim() { return base.Swim() * 10; }
}

class Grebe : Loon
{
    public override int ToInt() { return 2; }
}

class Diamond : Both
{
    public Diamond() : base("mine") { }
    public override int Rank() { return base.Rank() + 10; }
    public override int Side() { return base.Side() + 10; }
}

class Unfinished : Animal
{
    public Unfinished() : base("") { }
}

class Stubborn : Dog
{
    public override int Safely() { return 0; }
}

static partial class Tests
{
    public static void CppReachesOverridesAndTheyReachTheirBase()
    {
        using (var cat = new Cat())
        using (var lion = new Lion())
        using (var puppy = new Puppy())
        {
            Equal("Mr cat félin miaow..", Chorus(cat));
            Equal("Mr cat félin MIAOW..", Chorus(lion));
            Equal("dog animal little woof2", Chorus(puppy));
            Equal("miaow.", cat.Speak());
            Equal(5 + 21 + 3 + 100, cat.Digest(10));
            Equal(5 + 21 + 4 + 100, cat.Digest(10));
            Equal("21,42 21 start crept moved", Walk(cat));
            Equal("11,22 11 start moved", Walk(puppy));
            Equal(32, CallCountdown(cat, 2));
            Equal(4, OnThread(cat));
            Equal(5 + 3, WeighClone(cat) + WeighClone(puppy));
        }
    }

    public static void ASecondBaseIsAConversion()
    {
        using (var duck = new Mallard())
        {
            duck.Depth = 6;
            Equal(60, Dive(duck));
            Swimmer swimmer = duck;
            Equal(60, swimmer.Swim());
            That(ReferenceEquals(swimmer, Same(duck)) && ReferenceEquals(duck, (Duck)Same(duck)) && swimmer.Equals(duck));
        }
        using (var swimmer = new Swimmer())
            Throws<InvalidCastException>(() => ((Duck)swimmer).Swim());
    }

    public static void ARepeatedBaseKeepsEachBehaviour()
    {
        using (var grebe = new Grebe())
            Equal("5 100 2 diver", Dive((Duck)grebe) + " " + Dive((Diver)grebe) + " " + Count(grebe) + " " + (string)(Diver)grebe);
    }

    public static void AVirtualBaseIsShared()
    {
        using (var both = new Both())
        using (var diamond = new Diamond())
        {
            Equal("both 2 7", ((Right)both).Label + " " + RankOf(both) + " " + SideOf(both));
            Equal("mine 12 17", ((Right)diamond).Label + " " + RankOf(diamond) + " " + SideOf(diamond));
            Equal(12, ((Right)diamond).Rank());
        }
    }

    public static void AnOverrideThatCannotWorkIsRefused()
    {
        That(Throws<NotImplementedException>(() => new Unfinished()).Message.Contains("must override Weight"));
        That(Throws<NotSupportedException>(() => new Stubborn()).Message.Contains("Safely: it is final"));
    }

    public static void ExceptionsCrossBothWays()
    {
        Equal("too few legs", Throws<NativeException>(() => new Cat(-1)).Message);
        var thrown = new FormatException("no scales");
        using (var cat = new Cat { Weigh = () => { throw thrown; } })
        {
            ThenCollect(() => { });
            int foods = Food.Alive();
            Equal("no scales", Guarded(cat));
            Equal(foods, Food.Alive());
            using (var pen = new Pen { Guest = cat })
                That(ReferenceEquals(thrown, Throws<FormatException>(() => pen.TotalWeight())));
            Throws<FormatException>(() => CallSafely(cat));
            cat.Weigh = () => { Fail(0); return 0; };
            Equal("out of range", Guarded(cat));
        }
    }
}
