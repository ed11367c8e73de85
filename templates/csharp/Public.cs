// The types that every binding has. Names from System are qualified, since the library may have the same ones.
namespace BINDING
{
    /// <summary>The C# side of a C++ object.</summary>
    public abstract partial class NativeObject : System.IDisposable
    {
        internal System.IntPtr nativeHandle;
        // Its own, or that of the object which it came from.
        internal Interop.Lifetime nativeLife = Interop.Lifetime.Ended;
        // False if the lifetime is another object's.
        internal bool isWholeOfLife;
        // Whether C++ calls its overrides.
        internal bool isSubclass;

        internal NativeObject(Interop.Blank blank) { }

        internal abstract Interop.NativeClass NativeClass { get; }

        /// <summary>Whether Dispose deletes the C++ object, or drops a share in it.</summary>
        public bool IsOwner { get { return isWholeOfLife && nativeLife.Owns; } }

        /// <summary>Whether it, or the object that it came from, is gone.</summary>
        public bool IsDisposed { get { return nativeLife.HasEnded; } }

        /// <summary>Deletes the C++ object if C# owns it.</summary>
        public virtual void Dispose()
        {
            if (isWholeOfLife)
                nativeLife.Dispose();
            else
                nativeLife = Interop.Lifetime.Ended;
        }

        /// <summary>Makes C# the owner of an object that C++ made with new.</summary>
        public void Adopt() { NativeClass.Adopt(this); }

        /// <summary>Leaves it to C++ to delete the object.</summary>
        public void Disown()
        {
            Interop.Shim.Handle(this);
            if (IsOwner)
                nativeLife.Disown();
        }

        /// <summary>Whether both stand for the same C++ object.</summary>
        public override bool Equals(object other)
        {
            var that = other as NativeObject;
            if (ReferenceEquals(that, null) || ReferenceEquals(that, this))
                return ReferenceEquals(that, this);
            if (isWholeOfLife && that.isWholeOfLife && nativeLife == that.nativeLife)
                return true;
            return !IsDisposed && !that.IsDisposed && Identity == that.Identity
                && NativeClass.First == that.NativeClass.First;
        }

        /// <summary>Follows the C++ object's address.</summary>
        public override int GetHashCode() { return Identity.GetHashCode(); }

        /// <summary>Whether both stand for the same C++ object.</summary>
        public static bool operator ==(NativeObject left, NativeObject right) { return Equals(left, right); }

        /// <summary>Whether they stand for different C++ objects.</summary>
        public static bool operator !=(NativeObject left, NativeObject right) { return !Equals(left, right); }

        System.IntPtr Identity { get { return isWholeOfLife ? nativeLife.Handle : nativeHandle; } }
    }

    /// <summary>An exception that C++ threw.</summary>
    public sealed class NativeException : System.Exception
    {
        internal readonly System.IntPtr original;

        internal NativeException(string type, string message, System.IntPtr original)
            : base(message ?? "C++ threw " + (type == "" ? "an exception" : type))
        {
            NativeType = type;
            this.original = original;
        }

        /// <summary>Frees the C++ exception.</summary>
        ~NativeException() { Interop.Native.livecpp_delete_exception(original); }

        /// <summary>Its type in C++, such as std::out_of_range.</summary>
        public string NativeType { get; private set; }
    }

    /// <summary>An array that is a field of a C++ object. It reads and writes that object.</summary>
    public sealed class NativeArray<T> : System.Collections.Generic.IReadOnlyList<T>
    {
        readonly System.Func<int, T> read;
        readonly System.Action<int, T> write;

        internal NativeArray(int count, System.Func<int, T> read, System.Action<int, T> write)
        {
            Count = count;
            this.read = read;
            this.write = write;
        }

        /// <summary>How many items it has.</summary>
        public int Count { get; private set; }

        /// <summary>One item.</summary>
        public T this[int index]
        {
            get { return read(Checked(index)); }
            set
            {
                if (write == null)
                    throw new System.NotSupportedException("C++ does not let this array's items be assigned.");
                write(Checked(index), value);
            }
        }

        /// <summary>Each item in turn.</summary>
        public System.Collections.Generic.IEnumerator<T> GetEnumerator()
        {
            for (int index = 0; index < Count; index++)
                yield return read(index);
        }

        System.Collections.IEnumerator System.Collections.IEnumerable.GetEnumerator() { return GetEnumerator(); }

        int Checked(int index)
        {
            if (index < 0 || index >= Count)
                throw new System.IndexOutOfRangeException("Index " + index + " is outside an array of " + Count + ".");
            return index;
        }
    }
}
