// Runs every static method of the class Tests, and holds what they check with.
using System;
using System.Linq;
using System.Reflection;
using System.Threading;

static class Check
{
    static int Main()
    {
        MethodInfo[] tests = typeof(Tests).GetMethods(BindingFlags.Public | BindingFlags.Static);
        int failed = 0;
        foreach (MethodInfo test in tests.OrderBy(it => it.MetadataToken))
            try
            {
                test.Invoke(null, null);
            }
            catch (TargetInvocationException error)
            {
                failed++;
                Console.WriteLine(test.Name + ": " + error.InnerException);
            }
        Console.WriteLine((tests.Length - failed) + " passed");
        return failed;
    }

    public static void Equal<T>(T expected, T actual)
    {
        if (!Equals(expected, actual))
            throw new Exception("expected " + expected + ", found " + actual);
    }

    public static void That(bool condition) { Equal(true, condition); }

    public static T Throws<T>(Action action) where T : Exception
    {
        try
        {
            action();
        }
        catch (T error)
        {
            return error;
        }
        throw new Exception("expected " + typeof(T).Name);
    }

    // Mono takes any word on a stack for a reference, so what is to be collected is made on another thread.
    public static void ThenCollect(Action action)
    {
        Exception failure = null;
        var thread = new Thread(() =>
        {
            try { action(); }
            catch (Exception error) { failure = error; }
        });
        thread.Start();
        thread.Join();
        if (failure != null)
            throw new Exception("on its own thread", failure);
        for (int round = 0; round < 4; round++)
        {
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
    }
}
