// What the generated methods call, to pass arguments and exceptions.
namespace BINDING.Interop
{
    using System;
    using System.Runtime.CompilerServices;
    using System.Runtime.ExceptionServices;
    using System.Runtime.InteropServices;
    using System.Text;
    using System.Threading;

    internal static class Shim
    {
        internal const MethodImplOptions Inline = MethodImplOptions.AggressiveInlining;

        internal static bool IsEnding;

        // How many threads have an exception waiting. It spares each call the look at a thread-static.
        static int failures;
        [ThreadStatic] static Exception failure;
        [ThreadStatic] static object returned;

        [MethodImpl(Inline)]
        internal static IntPtr Handle(NativeObject value)
        {
            if (value.nativeLife.HasEnded)
                ThrowDisposed(value);
            return value.nativeHandle;
        }

        [MethodImpl(Inline)]
        internal static void Check()
        {
            if (failures != 0)
                ThrowFailure();
        }

        [MethodImpl(Inline)]
        internal static IntPtr Pointer(NativeObject value)
        {
            return ReferenceEquals(value, null) ? IntPtr.Zero : Handle(value);
        }

        [MethodImpl(Inline)]
        internal static T Required<T>(T value, string name) where T : class
        {
            if (ReferenceEquals(value, null))
                ThrowNull(name);
            return value;
        }

        // Not zero for a C# subclass, which reaches a bound virtual method only to run the C++ one.
        [MethodImpl(Inline)]
        internal static IntPtr Director(NativeObject value)
        {
            return value.isSubclass ? value.nativeLife.Director : IntPtr.Zero;
        }

        internal static NativeObject Lend(NativeObject value)
        {
            if (!ReferenceEquals(value, null))
                value.nativeLife.Lend();
            return value;
        }

        internal static NativeObject Keep(NativeObject keeper, NativeObject value)
        {
            if (ReferenceEquals(value, null) || !value.nativeLife.Owns || value.nativeLife == keeper.nativeLife)
                return value;
            keeper.nativeLife.Kept.Add(value.nativeLife);
            return value;
        }

        // A std::string that lasts as long as `keeper`, or for good.
        internal static IntPtr KeepText(NativeObject keeper, string text)
        {
            return text == null ? IntPtr.Zero : (ReferenceEquals(keeper, null) ? Lifetime.Unknown : keeper.nativeLife).Kept.Add(text);
        }

        // Keeps an override's result until C++ has copied it.
        internal static T Returned<T>(T value)
        {
            returned = value;
            return value;
        }

        internal static IntPtr Owned(NativeObject value, string receiver)
        {
            IntPtr handle = Handle(value);
            if (!value.IsOwner)
                throw new ArgumentException("C# does not own this " + value.GetType().Name + ", so a " + receiver + " cannot take it.");
            return handle;
        }

        internal static string Unbroken(string text)
        {
            if (text != null && text.IndexOf('\0') >= 0)
                throw new ArgumentException("A C string cannot hold a zero character.");
            return text;
        }

        internal static byte[] Utf8(string text)
        {
            if (text == null)
                return null;
            var bytes = new byte[Encoding.UTF8.GetByteCount(Unbroken(text)) + 1];
            Encoding.UTF8.GetBytes(text, 0, text.Length, bytes, 0);
            return bytes;
        }

        internal static string Text(IntPtr utf8)
        {
            if (utf8 == IntPtr.Zero)
                return null;
            var bytes = new byte[Native.livecpp_length(utf8)];
            Marshal.Copy(utf8, bytes, 0, bytes.Length);
            return Encoding.UTF8.GetString(bytes);
        }

        // Leaves what an override threw for C++ to throw, once the callback has returned.
        internal static void Fail(IntPtr place, Exception error)
        {
            var native = error as NativeException;
            if (native != null)
                Native.livecpp_fail_again(place, native.original);
            else
                Native.livecpp_fail(place, Roots.Add(error), Utf8((error.Message ?? "").Replace('\0', ' ')));
            GC.KeepAlive(error);
        }

        internal static Exception DropFailure()
        {
            Exception error = failure;
            if (error != null)
                Interlocked.Decrement(ref failures);
            failure = null;
            return error;
        }

        internal static void Connect(ulong fingerprint)
        {
            if (Native.livecpp_connect(Overrides.Entry(typeof(Shim), "OnFail"), Overrides.Entry(typeof(Shim), "OnRelease")) != fingerprint)
                throw new InvalidOperationException("The library " + Native.Library + " was generated with other C# files. Copy it again.");
            EventHandler disconnect = delegate
            {
                IsEnding = true;
                Native.livecpp_disconnect();
            };
            AppDomain.CurrentDomain.ProcessExit += disconnect;
            AppDomain.CurrentDomain.DomainUnload += disconnect;
        }

        delegate void OnFailType(int root, IntPtr type, IntPtr message, IntPtr original);
        [UnmanagedCallersOnly]
        static void OnFail(int root, IntPtr type, IntPtr message, IntPtr original)
        {
            Exception error = root != 0 ? Roots.At<Exception>(root) : new NativeException(Text(type), Text(message), original);
            if (failure == null)
                Interlocked.Increment(ref failures);
            failure = failure ?? error;
        }

        delegate void OnReleaseType(int root);
        [UnmanagedCallersOnly]
        static void OnRelease(int root)
        {
            var peer = Roots.At<object>(root) as NativeObject;
            if (ReferenceEquals(peer, null))
                Roots.Remove(root);
            else
                peer.nativeLife.End();
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        static void ThrowFailure()
        {
            Exception error = DropFailure();
            if (error != null)
                ExceptionDispatchInfo.Capture(error).Throw();
        }

        static void ThrowDisposed(NativeObject value) { throw new ObjectDisposedException(value.GetType().Name); }

        static void ThrowNull(string name) { throw new ArgumentNullException(name); }
    }

    internal static partial class Native
    {
        [DllImport(Library)] internal static extern ulong livecpp_connect(IntPtr fail, IntPtr release);
        [DllImport(Library)] internal static extern void livecpp_disconnect();
        [DllImport(Library)] internal static extern IntPtr livecpp_attach(IntPtr director, IntPtr table, int peer);
        [DllImport(Library)] internal static extern void livecpp_delete_director(IntPtr director);
        [DllImport(Library)] internal static extern void livecpp_delete_share(IntPtr share);
        [DllImport(Library)] internal static extern void livecpp_delete_exception(IntPtr exception);
        [DllImport(Library)] internal static extern void livecpp_delete_parcel(IntPtr parcel);
        [DllImport(Library)] internal static extern IntPtr livecpp_new_parcel(byte[] bytes, long size);
        [DllImport(Library)] internal static extern IntPtr livecpp_new_string(byte[] bytes, long size);
        [DllImport(Library)] internal static extern void livecpp_delete_string(IntPtr text);
        [DllImport(Library)] internal static extern long livecpp_length(IntPtr text);
        [DllImport(Library)] internal static extern void livecpp_fail_again(IntPtr place, IntPtr original);
        [DllImport(Library)] internal static extern void livecpp_fail(IntPtr place, int root, byte[] message);
    }
}
