// Keeps alive what only C++ refers to.
namespace BINDING.Interop
{
    using System;
    using System.Collections.Generic;
    using System.Runtime.CompilerServices;
    using System.Text;

    // An array, since a callback reads one faster than a GCHandle. Place 0 stands for nothing.
    internal static class Roots
    {
        static readonly Stack<int> free = new Stack<int>();
        static volatile object[] table = new object[64];
        static int used = 1;

        [MethodImpl(Shim.Inline)]
        internal static T At<T>(int root) where T : class
        {
#if NET5_0_OR_GREATER
            return Unsafe.As<T>(table[root]);
#else
            return (T)table[root];
#endif
        }

        internal static int Add(object target)
        {
            lock (free)
            {
                int root = free.Count > 0 ? free.Pop() : used++;
                object[] grown = table;
                if (root == grown.Length)
                    Array.Resize(ref grown, 2 * root);
                grown[root] = target;
                table = grown;
                return root;
            }
        }

        internal static void Remove(int root)
        {
            lock (free)
            {
                table[root] = null;
                free.Push(root);
            }
        }
    }

    // What a C++ object may point to. It is rooted, so that none of it is finalized before that object.
    internal sealed class Kept
    {
        readonly HashSet<Lifetime> lifetimes = new HashSet<Lifetime>();
        readonly Dictionary<string, IntPtr> texts = new Dictionary<string, IntPtr>();
        readonly int root;
        int sweepAt = 16;

        internal Kept() { root = Roots.Add(this); }

        internal void Add(Lifetime lifetime)
        {
            lock (this)
                if (lifetimes.Add(lifetime) && lifetimes.Count >= sweepAt)
                {
                    lifetimes.RemoveWhere(it => it.HasEnded);
                    sweepAt = 16 + 2 * lifetimes.Count;
                }
        }

        internal IntPtr Add(string text)
        {
            IntPtr copy;
            lock (this)
                if (!texts.TryGetValue(text, out copy))
                {
                    byte[] bytes = Encoding.UTF8.GetBytes(text);
                    texts[text] = copy = Native.livecpp_new_string(bytes, bytes.Length);
                }
            return copy;
        }

        // Its texts stay with their owner, which is then kept too.
        internal void CopyTo(Kept other, Lifetime owner)
        {
            lock (this)
            {
                other.lifetimes.UnionWith(lifetimes);
                if (texts.Count > 0)
                    other.Add(owner);
            }
        }

        internal void Free()
        {
            foreach (IntPtr text in texts.Values)
                Native.livecpp_delete_string(text);
            Roots.Remove(root);
        }
    }
}
