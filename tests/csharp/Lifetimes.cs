// Who deletes the objects of tests/projects/zoo.txt, with collections forced.
using System;
using Zoo;
using static Check;
using static Zoo.Globals;

static partial class Tests
{
    // Nothing that the action makes may be left, or be deleted twice.
    static void Balanced(Action action)
    {
        ThenCollect(() => Resident());
        int before = Animal.Alive() + 1000 * Food.Alive();
        ThenCollect(action);
        Equal(before, Animal.Alive() + 1000 * Food.Alive());
    }

    public static void DisposeDeletesOnceAndLaterUseThrows()
    {
        Balanced(() =>
        {
            var dog = new Dog();
            dog.Dispose();
            dog.Dispose();
            Throws<ObjectDisposedException>(() => dog.Weight());
            Throws<ObjectDisposedException>(() => Chorus(dog));
            Throws<ArgumentNullException>(() => Chorus(null));
            var pen = new Pen();
            Point corner = pen.Gate_.Corners[0];
            pen.Dispose();
            Throws<ObjectDisposedException>(() => corner.X = 1);
        });
    }

    public static void TheCollectorDeletesWhatIsForgotten()
    {
        Balanced(() =>
        {
            for (int count = 0; count < 1000; count++)
                Equal(30 + 4 + 1, new Dog().Weight() + Eat(new Food(2)) + ShareFood(1).Grams);
            new Pen().Add(MakeDuck());
        });
    }

    public static void APartKeepsItsWholeAndAWholeWhatItPointsTo()
    {
        Balanced(() =>
        {
            Animal inside = null;
            var pen = new Pen();
            ThenCollect(() =>
            {
                var forgotten = new Pen();
                forgotten.Add(new Dog());
                inside = forgotten.Animals()[0];
                pen.Sample = new Food(12);
            });
            Equal(30 + 12, inside.Weight() + pen.Sample.Grams);
        });
    }

    public static void TextThatCppPointsIntoStays()
    {
        Sign sign = null;
        string front = new string('f', 40), back = new string('b', 40);
        ThenCollect(() => (sign = new Sign(front)).SetBack(back));
        Echo(new string('x', 40));
        Equal(front + back, sign.Front + sign.Back);
        sign.Front = back;
        sign.Back = null;
        Equal(back, Echo(sign.Front) + sign.Back);
    }

    public static void AnOverrideThatCppHoldsIsNotCollected()
    {
        Balanced(() =>
        {
            var pen = new Pen();
            ThenCollect(() =>
            {
                pen.Watch(new Cat { Weigh = () => 1 });
                pen.Add(new Cat { Weigh = () => 10 });
                using (var guest = new Cat { Weigh = () => 100 })
                    pen.Guest = guest;
            });
            Equal(110, pen.TotalWeight());
            var watched = (Cat)pen.Seen();
            Equal(1, OnThread(watched));
            pen.Cull();
            Throws<ObjectDisposedException>(() => watched.Speak());
            watched.Dispose();
        });
    }

    public static void ADisposedSubclassIsCollected()
    {
        WeakReference weak = null;
        ThenCollect(() =>
        {
            using (var cat = new Cat())
                weak = new WeakReference(cat);
        });
        That(!weak.IsAlive);
    }

    public static void WhatCppMayHaveDeletedIsNotFinalized()
    {
        Balanced(() =>
        {
            var pen = new Pen();
            ThenCollect(() => pen.Watch(new Dog()));
            Equal(30, pen.Seen().Weight());
            pen.Seen().Disown();
            pen.Cull();
        });
    }

    public static void UniquePointersMoveOwnership()
    {
        Balanced(() =>
        {
            var pen = new Pen();
            var dog = new Dog();
            Throws<ArgumentNullException>(() => pen.Add(dog, null));
            pen.Add(dog);
            Throws<ObjectDisposedException>(() => pen.Add(dog));
            Throws<ArgumentException>(() => pen.Add(pen.Animals()[0]));
            var cat = new Cat();
            pen.Add(cat);
            cat.Dispose();
            That(!cat.IsOwner && ReferenceEquals(cat, pen.Take()) && cat.IsOwner);
            cat.Dispose();
            That(cat.IsDisposed && pen.Take() is Dog && MakeDuck() is Duck);
        });
    }

    public static void SharedPointersShareIt()
    {
        Balanced(() =>
        {
            var pen = new Pen();
            using (var food = new Food(5))
            {
                pen.Food = food;
                That(ReferenceEquals(food, food.Again()));
            }
            Food first = pen.Food, second = pen.Food;
            first.Dispose();
            pen.Food = null;
            That(second.Grams == 5 && pen.Food == null);
        });
    }

    public static void AnAddressIsWrappedOrAdopted()
    {
        Balanced(() =>
        {
            IntPtr address = NewDog().NativePointer;
            Animal.Wrap(address).Dispose();
            ThenCollect(() => Animal.Wrap(address));
            Animal dog = Animal.Wrap(address), other = Animal.Wrap(address);
            That(dog is Dog && dog.Weight() == 30 && dog == other && !dog.IsOwner);
            dog.Adopt();
            Throws<InvalidOperationException>(other.Adopt);
            That(ReferenceEquals(dog, Animal.Wrap(address)) && Animal.Wrap(IntPtr.Zero) == null);

            var ticket = new Ticket();
            That(ticket.NativePointer != ((Tag)ticket).NativePointer && ReferenceEquals(ticket, Ticket.Wrap(ticket.NativePointer)));
            var pen = new Pen();
            var given = new Dog();
            pen.Watch(given);
            given.Disown();
            pen.Cull();
            given.Dispose();
        });
    }
}
