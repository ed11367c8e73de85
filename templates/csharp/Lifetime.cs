// Who deletes a C++ object, and what must live as long as it does.
namespace BINDING.Interop
{
    using System;
    using System.Collections.Generic;
    using System.Runtime.InteropServices;
    using System.Threading;

    // The finalizer is here, so that a wrapper which owns nothing is cheap.
    internal sealed class Lifetime
    {
        // For what C++ owns. Nothing tells when that ends.
        internal static readonly Lifetime Unknown = new Lifetime();
        internal static readonly Lifetime Ended = new Lifetime { HasEnded = true };

        // By handle, the objects that C# made or took. Its lock guards every change of a lifetime.
        static readonly Dictionary<long, GCHandle> known = new Dictionary<long, GCHandle>();

        internal bool HasEnded;
        internal bool Owns;
        internal IntPtr Handle;
        // The C++ subclass that calls this object's overrides. Its destructor ends the lifetime.
        internal IntPtr Director;

        NativeClass deleter;
        IntPtr share;
        GCHandle weak;
        int root;
        NativeObject whole;
        // The same object as its other bases.
        List<NativeObject> views;
        Kept kept;

        Lifetime() { GC.SuppressFinalize(this); }

        internal Lifetime(NativeObject whole)
        {
            this.whole = whole;
            whole.nativeLife = this;
            whole.isWholeOfLife = true;
        }

        ~Lifetime()
        {
            // Mono also finalizes what is still in use when the program ends.
            if (Shim.IsEnding || Director != IntPtr.Zero)
                return;
            if (Owns)
                Release();
            else if (Handle == IntPtr.Zero)
                End();
            Shim.DropFailure();
        }

        internal static Lifetime Find(IntPtr handle)
        {
            GCHandle found;
            lock (known)
                return known.TryGetValue((long)handle, out found) ? (Lifetime)found.Target : null;
        }

        internal T As<T>(IntPtr handle) where T : NativeObject
        {
            if (whole is T && Handle == handle)
                return (T)whole;
            lock (known)
                for (int index = 0; views != null && index < views.Count; index++)
                    if (views[index] is T && views[index].nativeHandle == handle)
                        return (T)views[index];
            return null;
        }

        internal void Own(IntPtr handle, NativeClass deleter)
        {
            lock (known)
            {
                // If the address is another's, C++ has deleted that one.
                Lifetime stale = Find(handle);
                if (stale != null && stale != this)
                    stale.End();
                whole.nativeHandle = Handle = handle;
                this.deleter = deleter;
                Owns = true;
                Register(handle);
            }
        }

        internal void OwnSubclass(IntPtr director, IntPtr table, NativeClass type)
        {
            Director = director;
            whole.isSubclass = true;
            root = Roots.Add(whole);
            Own(Native.livecpp_attach(director, table, root), type);
        }

        internal void OwnShare(IntPtr handle, IntPtr share)
        {
            if (Handle == IntPtr.Zero)
                Handle = handle;
            lock (known)
                if (!Owns)
                {
                    this.share = share;
                    Owns = true;
                    return;
                }
            Native.livecpp_delete_share(share);
        }

        internal void OwnAgain()
        {
            if (!Owns)
                Own(Handle, deleter);
        }

        internal void AddView(NativeObject view)
        {
            view.isWholeOfLife = true;
            lock (known)
            {
                (views ?? (views = new List<NativeObject>())).Add(view);
                if (weak.IsAllocated)
                    Register(view.nativeHandle);
            }
        }

        // C++ may keep or delete what it was given a pointer to, so only Dispose frees it now.
        internal void Lend()
        {
            if (root == 0 && Owns)
                lock (known)
                    if (root == 0 && Owns)
                        root = Roots.Add(whole);
        }

        internal Kept Kept
        {
            get
            {
                lock (known)
                    return kept ?? (kept = new Kept());
            }
        }

        internal void KeepAs(Lifetime other)
        {
            if (other.kept != null)
                other.kept.CopyTo(Kept, other);
        }

        internal IntPtr Share()
        {
            lock (known)
            {
                if (share == IntPtr.Zero)
                    share = deleter.NewShare(Handle, Director);
                return share;
            }
        }

        internal void Disown()
        {
            lock (known)
            {
                if (share != IntPtr.Zero)
                    throw new InvalidOperationException("A std::shared_ptr owns this object, so nothing else can.");
                Owns = false;
                if (Director == IntPtr.Zero)
                    Forget();
            }
        }

        // As a moved-from unique_ptr. A subclass goes on, since its overrides do.
        internal void Give()
        {
            Disown();
            HasEnded |= Director == IntPtr.Zero;
        }

        internal void Dispose()
        {
            Release();
            Shim.Check();
        }

        internal void End()
        {
            lock (known)
            {
                HasEnded = true;
                Owns = false;
                Forget();
            }
            FreeKept();
            GC.SuppressFinalize(this);
        }

        void Release()
        {
            bool owned;
            IntPtr shared;
            lock (known)
            {
                owned = Owns;
                shared = share;
                Owns = false;
                share = IntPtr.Zero;
                if (Director == IntPtr.Zero)
                {
                    HasEnded = true;
                    Forget();
                }
            }
            if (shared != IntPtr.Zero)
                Native.livecpp_delete_share(shared);
            else if (owned && Director != IntPtr.Zero)
                Native.livecpp_delete_director(Director);
            else if (owned)
            {
                deleter.Delete(Handle);
                FreeKept();
            }
            GC.SuppressFinalize(this);
        }

        void FreeKept()
        {
            Kept freed = Interlocked.Exchange(ref kept, null);
            if (freed != null)
                freed.Free();
        }

        void Register(IntPtr handle)
        {
            if (!weak.IsAllocated)
                weak = GCHandle.Alloc(this, GCHandleType.Weak);
            known[(long)handle] = weak;
        }

        void Forget()
        {
            if (root != 0)
                Roots.Remove(root);
            root = 0;
            if (!weak.IsAllocated)
                return;
            Unregister(Handle);
            for (int index = 0; views != null && index < views.Count; index++)
                Unregister(views[index].nativeHandle);
            weak.Free();
        }

        void Unregister(IntPtr handle)
        {
            GCHandle found;
            if (known.TryGetValue((long)handle, out found) && found == weak)
                known.Remove((long)handle);
        }
    }
}
