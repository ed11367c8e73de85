// What is known of each bound class, and how a handle becomes an object of it.
namespace BINDING.Interop
{
    using System;

    // Chooses the constructor that makes no C++ object.
    internal struct Blank { }

    internal abstract class NativeClass
    {
        // The first class in its chain of C# bases, whose pointers are its handles.
        internal Type First;
        internal bool HasVirtualDestructor;
        // Null if C++ does not allow it.
        internal Action<IntPtr> Delete;
        internal Func<IntPtr, IntPtr, IntPtr> NewShare;
        // Makes a wrapper of the most derived class that the object has.
        internal Func<IntPtr, NativeObject> Create;

        internal void Adopt(NativeObject wrapper)
        {
            IntPtr handle = Shim.Handle(wrapper);
            if (wrapper.isWholeOfLife)
                wrapper.nativeLife.OwnAgain();
            else if (Lifetime.Find(handle) != null)
                throw new InvalidOperationException("Another C# object already owns this one.");
            else if (Delete == null)
                throw new InvalidOperationException("C++ does not let a " + wrapper.GetType().Name + " be deleted.");
            else
                new Lifetime(wrapper).Own(handle, this);
        }
    }

    internal sealed class NativeClass<T> : NativeClass where T : NativeObject
    {
        internal T Borrow(IntPtr handle, NativeObject source)
        {
            if (handle == IntPtr.Zero)
                return null;
            Lifetime life = Lifetime.Find(handle);
            if (life != null)
                return life.As<T>(handle) ?? Wrap(handle, life);
            return Wrap(handle, ReferenceEquals(source, null) ? Lifetime.Unknown : source.nativeLife);
        }

        // The same object as `source`, as another of its classes.
        internal T View(IntPtr handle, NativeObject source)
        {
            if (handle == IntPtr.Zero)
                throw new InvalidCastException("This " + source.GetType().Name + " is no " + typeof(T).Name + ".");
            if (!source.isWholeOfLife)
                return Borrow(handle, source);
            T view = source.nativeLife.As<T>(handle);
            if (ReferenceEquals(view, null))
                source.nativeLife.AddView(view = Wrap(handle, source.nativeLife));
            return view;
        }

        // A copy that was made for C#. It may point into `source`.
        internal T Own(IntPtr handle, NativeObject source)
        {
            T made = Wrap(handle, null);
            new Lifetime(made).Own(handle, this);
            // An iterator points where the one before it did. Keeping that one would keep them all.
            if (source is T && source.isWholeOfLife)
                made.nativeLife.KeepAs(source.nativeLife);
            else
                Shim.Keep(made, source);
            return made;
        }

        // From a unique_ptr.
        internal T Take(IntPtr handle)
        {
            if (handle == IntPtr.Zero)
                return null;
            Lifetime life = Lifetime.Find(handle);
            T known = life == null ? null : life.As<T>(handle);
            if (ReferenceEquals(known, null) || life.Director == IntPtr.Zero)
                return Own(handle, null);
            life.OwnAgain();
            return known;
        }

        // To a unique_ptr.
        internal IntPtr Give(T value)
        {
            if (ReferenceEquals(value, null))
                return IntPtr.Zero;
            IntPtr handle = Shim.Owned(value, "std::unique_ptr");
            if (value.nativeLife.Director != IntPtr.Zero && !HasVirtualDestructor)
                throw new ArgumentException(typeof(T).Name + " has no virtual destructor, so C++ cannot delete a subclass.");
            value.nativeLife.Give();
            return handle;
        }

        // From a shared_ptr.
        internal T Share(IntPtr handle, IntPtr share)
        {
            Lifetime life = Lifetime.Find(handle);
            T shared = life == null ? null : life.As<T>(handle);
            if (ReferenceEquals(shared, null))
                life = new Lifetime(shared = Wrap(handle, null));
            life.OwnShare(handle, share);
            return shared;
        }

        T Wrap(IntPtr handle, Lifetime life)
        {
            var made = (T)Create(handle);
            made.nativeHandle = handle;
            made.nativeLife = life;
            return made;
        }
    }
}
