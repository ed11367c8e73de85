// Finds the virtual methods that a C# subclass overrides, and gives C++ the way to them.
namespace BINDING.Interop
{
    using System;
    using System.Collections.Concurrent;
    using System.Linq;
    using System.Reflection;
    using System.Runtime.InteropServices;

    // One virtual method of C++.
    internal sealed class Slot
    {
        internal readonly string Name;
        internal readonly Type[] Parameters;
        internal bool IsPure;
        // The static method that calls the override, or else why there is none.
        internal string Callback;
        internal string Obstacle;

        internal Slot(string name, params Type[] parameters)
        {
            Name = name;
            Parameters = parameters;
        }
    }

    internal sealed class Overrides
    {
        const BindingFlags Declared =
            BindingFlags.DeclaredOnly | BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic;

        readonly ConcurrentDictionary<Type, IntPtr> tables = new ConcurrentDictionary<Type, IntPtr>();
        readonly Type bound;
        readonly Type callbacks;
        readonly Slot[] slots;

        // `callbacks` is nested in the bound class.
        internal Overrides(Type callbacks, Slot[] slots)
        {
            bound = callbacks.DeclaringType;
            this.callbacks = callbacks;
            this.slots = slots;
        }

        // Zero for an object of the bound class itself.
        internal IntPtr TableOf(NativeObject made)
        {
            Type type = made.GetType();
            IntPtr table = IntPtr.Zero;
            return type == bound || tables.TryGetValue(type, out table) ? table : tables.GetOrAdd(type, Build);
        }

        // For a constructor that has no C++ subclass to make.
        internal void Refuse(NativeObject made, string obstacle)
        {
            if (made.GetType() == bound)
                return;
            Slot lost = slots.FirstOrDefault(slot => IsOverridden(slot, made.GetType()));
            if (lost != null)
                throw Unreachable(made.GetType(), lost, obstacle);
        }

        IntPtr Build(Type type)
        {
            var entries = new IntPtr[slots.Length];
            for (int index = 0; index < slots.Length; index++)
            {
                Slot slot = slots[index];
                bool isOverridden = IsOverridden(slot, type);
                if (isOverridden && slot.Callback == null)
                    throw Unreachable(type, slot, slot.Obstacle);
                if (isOverridden)
                    entries[index] = Entry(callbacks, slot.Callback);
                else if (slot.IsPure)
                    throw new NotImplementedException(type.Name + " must override " + slot.Name + ", which is pure virtual.");
            }
            IntPtr table = Marshal.AllocHGlobal(IntPtr.Size * (entries.Length + 1));
            Marshal.Copy(entries, 0, table, entries.Length);
            return table;
        }

        bool IsOverridden(Slot slot, Type type)
        {
            for (; type != bound; type = type.BaseType)
                foreach (MethodInfo method in type.GetMethods(Declared))
                    if (method.Name == slot.Name && method.GetBaseDefinition().DeclaringType.IsAssignableFrom(bound)
                        && method.GetParameters().Select(it => it.ParameterType).SequenceEqual(slot.Parameters))
                        return true;
            return false;
        }

        static Exception Unreachable(Type type, Slot slot, string obstacle)
        {
            return new NotSupportedException("C++ would never call " + type.Name + "." + slot.Name + ": " + obstacle + ".");
        }

        // The address at which C++ calls a static method.
        internal static IntPtr Entry(Type owner, string name)
        {
            MethodInfo method = owner.GetMethod(name, BindingFlags.Static | BindingFlags.NonPublic);
#if NET5_0_OR_GREATER
            return method.MethodHandle.GetFunctionPointer();
#else
            Delegate callback = Delegate.CreateDelegate(owner.GetNestedType(name + "Type", BindingFlags.NonPublic), method);
            Roots.Add(callback);
            return Marshal.GetFunctionPointerForDelegate(callback);
#endif
        }
    }

#if !NET5_0_OR_GREATER
    internal sealed class UnmanagedCallersOnlyAttribute : Attribute { }
#endif
}
