//! One of libclang's types, in the terms of the model.

use clang::TypeKind;

use super::declarations::{name, scope};
use super::{Shape, Type};

pub fn type_of(written: clang::Type) -> Type {
    let canonical = written.get_canonical_type();
    let shape = shape(canonical).unwrap_or(Shape::Other);
    // An array of constants is itself one.
    let is_const =
        canonical.is_const_qualified() || matches!(&shape, Shape::Array { element, .. } if element.is_const);
    let size = (shape != Shape::Other).then(|| canonical.get_sizeof().ok()).flatten();
    Type { spelling: canonical.get_display_name(), is_const, size, shape }
}

fn shape(canonical: clang::Type) -> Option<Shape> {
    use TypeKind::*;
    let boxed = |inner: Option<clang::Type>| inner.map(|inner| Box::new(type_of(inner)));
    let qualified_name =
        || canonical.get_declaration().map(|it| [scope(it), vec![name(it)]].concat().join("::"));
    Some(match canonical.get_kind() {
        Void => Shape::Void,
        Bool => Shape::Bool,
        CharS | CharU | WChar | Char16 | Char32 => Shape::Character,
        SChar | Short | Int | Long | LongLong | Int128 => Shape::Integer { is_signed: true },
        UChar | UShort | UInt | ULong | ULongLong | UInt128 => Shape::Integer { is_signed: false },
        Float | Double | LongDouble => Shape::Float,
        Pointer => Shape::Pointer(boxed(canonical.get_pointee_type())?),
        LValueReference => Shape::Reference(boxed(canonical.get_pointee_type())?),
        RValueReference => Shape::RvalueReference(boxed(canonical.get_pointee_type())?),
        ConstantArray | IncompleteArray => {
            Shape::Array { element: boxed(canonical.get_element_type())?, length: canonical.get_size() }
        }
        FunctionPrototype => Shape::Function {
            parameters: canonical.get_argument_types()?.into_iter().map(type_of).collect(),
            result: boxed(canonical.get_result_type())?,
        },
        Enum => Shape::Enum(qualified_name()?),
        Record => {
            let arguments = canonical.get_template_argument_types().into_iter().flatten().flatten();
            Shape::Class { name: qualified_name()?, arguments: arguments.map(type_of).collect() }
        }
        _ => return None,
    })
}
