// Strings, vectors and shared pointers as bytes. shim_values.h has the other side.
namespace BINDING.Interop
{
    using System;
    using System.Runtime.InteropServices;
    using System.Text;

    internal sealed class Parcel
    {
        byte[] bytes = new byte[0];
        int next;

        internal byte[] Bytes { get { return bytes; } }

        // Copies and frees one from C++.
        internal static Parcel Take(IntPtr native)
        {
            var parcel = new Parcel { bytes = new byte[checked((int)Marshal.ReadInt64(native))] };
            Marshal.Copy(native + sizeof(long), parcel.bytes, 0, parcel.bytes.Length);
            Native.livecpp_delete_parcel(native);
            return parcel;
        }

        // For a C string, which may be null.
        internal static string TakeText(IntPtr native) { return native == IntPtr.Zero ? null : Take(native).ReadText(); }

        internal static IntPtr GiveText(string text) { return text == null ? IntPtr.Zero : new Parcel().WriteText(text).Give(); }

        // Leaves the slot empty, in case the override throws.
        internal static Parcel TakeFrom(IntPtr slot)
        {
            IntPtr native = Marshal.ReadIntPtr(slot);
            Marshal.WriteIntPtr(slot, IntPtr.Zero);
            return Take(native);
        }

        // A copy for C++ to free.
        internal IntPtr Give() { return Native.livecpp_new_parcel(bytes, next); }

        internal void GiveTo(IntPtr slot) { Marshal.WriteIntPtr(slot, Give()); }

        internal Parcel Write<T>(T number) where T : struct { return Append(new[] { number }); }

        internal Parcel WritePointer(IntPtr pointer) { return Write((long)pointer); }

        internal Parcel WriteNumbers<T>(T[] numbers) where T : struct { return Write(numbers.LongLength).Append(numbers); }

        internal Parcel WriteText(string text) { return WriteNumbers(Encoding.UTF8.GetBytes(text)); }

        internal Parcel WriteList<T>(T[] items, Func<Parcel, T, Parcel> write)
        {
            Write(items.LongLength);
            foreach (T item in items)
                write(this, item);
            return this;
        }

        internal Parcel WriteShared(NativeObject value)
        {
            if (ReferenceEquals(value, null))
                return WritePointer(IntPtr.Zero);
            return WritePointer(Shim.Owned(value, "std::shared_ptr")).WritePointer(value.nativeLife.Share());
        }

        internal T Read<T>() where T : struct { return Fill(new T[1])[0]; }

        internal IntPtr ReadPointer() { return (IntPtr)Read<long>(); }

        internal T[] ReadNumbers<T>() where T : struct { return Fill(new T[Read<long>()]); }

        internal string ReadText()
        {
            int size = (int)Read<long>();
            next += size;
            return Encoding.UTF8.GetString(bytes, next - size, size);
        }

        internal T[] ReadList<T>(Func<Parcel, T> read)
        {
            var items = new T[Read<long>()];
            for (int index = 0; index < items.Length; index++)
                items[index] = read(this);
            return items;
        }

        internal T ReadShared<T>(NativeClass<T> type) where T : NativeObject
        {
            IntPtr handle = ReadPointer();
            return handle == IntPtr.Zero ? null : type.Share(handle, ReadPointer());
        }

        Parcel Append(Array numbers)
        {
            int size = Buffer.ByteLength(numbers);
            if (size > bytes.Length - next)
                Array.Resize(ref bytes, checked(next + Math.Max(size, next + 64)));
            Buffer.BlockCopy(numbers, 0, bytes, next, size);
            next += size;
            return this;
        }

        T[] Fill<T>(T[] numbers)
        {
            int size = Buffer.ByteLength(numbers);
            Buffer.BlockCopy(bytes, next, numbers, 0, size);
            next += size;
            return numbers;
        }
    }
}
