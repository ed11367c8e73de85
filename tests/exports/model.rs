//! The model of an API holds what a binding needs.

use livecpp::headers::{self, Access, Definition, Dispatch, Role, Shape, Visibility};

use crate::support::Project;

const HEADER: &str = r#"
#define LEVEL 2 + 1
template <class T> struct Box { T held; void later(); static int all; };
template <class T> void Box<T>::later() {}
template <class T> int Box<T>::all;
namespace geo { inline namespace v1 {
typedef unsigned short Id;
enum class Side : signed char { left = -1, right };
struct Named { virtual const char* name() const = 0; };
/// A closed figure.
class __attribute__((visibility("default"))) Figure final : public virtual Named, protected Box<Id> {
public:
    struct Corner { float x; unsigned flags : 3; };
    explicit Figure(Id id, int level = LEVEL, Corner at = {});
    const char* name() const override;
    void defined_below();
    static Figure* find(Box<Side>&& box, int weights[3], ...);
    friend bool operator==(const Figure&, const Figure&);
    static constexpr Corner origin{0, 0};
    static int sizes[2];
protected:
    Id id;
};
inline void Figure::defined_below() {}
} }
"#;

#[test]
fn classes_types_defaults_and_comments_are_kept() {
    let project = Project::empty("g++");
    project.write("geo.h", HEADER);
    let api =
        headers::read(&[project.root.join("geo.h")], &[], &["-std=c++14".into(), "-fno-gnu-unique".into()])
            .unwrap();
    let names = Vec::from_iter(api.classes.iter().map(|class| class.declaration.qualified_name()));
    assert_eq!(names, ["geo::Named", "geo::Figure", "geo::Figure::Corner"]);
    assert_eq!((api.templates.len(), api.variables.len()), (1, 0));
    assert_eq!(api.functions[0].declaration.qualified_name(), "geo::operator==");
    assert_eq!(Vec::from_iter(api.enums[0].values.iter().map(|(_, value)| *value)), [-1, 0]);

    let [named, figure, corner] = &api.classes[..] else { unreachable!() };
    assert!(named.is_abstract && figure.is_final && named.methods[0].dispatch == Dispatch::PureVirtual);
    assert_eq!(
        [named, figure].map(|it| it.declaration.visibility),
        [Visibility::Unmarked, Visibility::Marked]
    );
    assert_eq!(
        (figure.declaration.comment.as_deref(), figure.declaration.line),
        (Some("/// A closed figure."), 11)
    );
    let bases = Vec::from_iter(figure.bases.iter().map(|it| (&*it.class.spelling, it.access, it.is_virtual)));
    assert_eq!(
        bases,
        [("geo::Named", Access::Public, true), ("Box<unsigned short>", Access::Protected, false)]
    );
    let id = &figure.fields[0];
    assert_eq!((id.declaration.access, id.value_type.size), (Access::Protected, Some(2)));
    assert_eq!(
        (&id.value_type.shape, corner.fields[1].bit_width),
        (&Shape::Integer { is_signed: false }, Some(3))
    );
    assert_eq!(
        Vec::from_iter(figure.static_fields.iter().map(|it| it.definition)),
        [Definition::Inline, Definition::Elsewhere]
    );

    let [constructor, name, below, find] = &figure.methods[..] else { panic!("{:?}", figure.methods) };
    let defaults = Vec::from_iter(constructor.parameters.iter().map(|it| it.default.as_deref()));
    assert_eq!(defaults, [None, Some("2 + 1"), Some("{}")]);
    assert!(name.is_const && name.dispatch == Dispatch::Virtual && below.definition == Definition::Inline);
    assert!(find.is_variadic && find.role == Role::StaticMethod);
    assert_eq!(find.parameters[1].value_type.spelling, "int *");
    let Shape::RvalueReference(target) = &find.parameters[0].value_type.shape else { panic!("{find:?}") };
    let Shape::Class { name, arguments } = &target.shape else { panic!("{target:?}") };
    assert_eq!((&**name, &arguments[0].shape), ("Box", &Shape::Enum("geo::Side".into())));
}
