// MARK. To add to a class, write another part of it. </auto-generated>
// As in C++, a member may hide an inherited one, and comments may be partial.
#pragma warning disable 108, 114, 414, 649, 1571, 1572, 1573, 1591

