// Steps a world of Box2D, with a contact listener and a query in C#.
using System;
using System.Collections.Generic;
using Box2d;
using static Check;

class Listener : b2ContactListener
{
    public readonly List<ulong> Touched = new List<ulong>();
    public float Impulse;

    public override void BeginContact(b2Contact contact) { Touched.Add(contact.GetFixtureB().GetBody().GetUserData().Pointer); }

    public override void PostSolve(b2Contact contact, b2ContactImpulse impulse) { Impulse = Math.Max(Impulse, impulse.NormalImpulses[0]); }
}

class Query : b2QueryCallback
{
    public readonly List<b2Shape> Shapes = new List<b2Shape>();

    public override bool ReportFixture(b2Fixture fixture)
    {
        Shapes.Add(fixture.GetShape());
        return true;
    }
}

static class Tests
{
    public static void ABallLandsAndIsHeard()
    {
        var world = new b2World(new b2Vec2(0, -10));
        var floor = new b2PolygonShape();
        floor.Set(new[] { new b2Vec2(-9, -1), new b2Vec2(9, -1), new b2Vec2(9, 0), new b2Vec2(-9, 0) });
        world.CreateBody(new b2BodyDef()).CreateFixture(floor, 0);

        var definition = new b2BodyDef { Type = b2BodyType.b2_dynamicBody, Position = 2 * new b2Vec2(0, 2) };
        definition.UserData.Pointer = 42;
        b2Body ball = world.CreateBody(definition);
        b2FixtureDef fixture = null;
        WeakReference listener = null;
        ThenCollect(() =>
        {
            fixture = new b2FixtureDef { Shape = new b2CircleShape { Radius = 0.5f }, Density = 1 };
            listener = new WeakReference(new Listener());
            world.SetContactListener((Listener)listener.Target);
        });
        ball.CreateFixture(fixture);
        for (int step = 0; step < 120; step++)
        {
            world.Step(1 / 60f, 8, 3);
            if (step % 10 == 0)
                GC.Collect();
        }
        var heard = (Listener)listener.Target;
        Equal("42", string.Join(" ", heard.Touched));
        That(heard.Impulse > 1 && Math.Abs(ball.GetPosition().Y - 0.5) < 0.02 && world.Gravity == new b2Vec2(0, -10));

        using (var query = new Query())
        {
            world.QueryAABB(query, new b2AABB { LowerBound = new b2Vec2(-1, 0.6f), UpperBound = new b2Vec2(1, 1) });
            That(query.Shapes.Count == 1 && query.Shapes[0] is b2CircleShape);
        }
        world.Dispose();
        Throws<ObjectDisposedException>(() => ball.GetPosition());
    }
}
