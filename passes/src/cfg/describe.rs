//! Names a place as the user would, for errors about moves and borrows.

use vx_ir::cfg::{Body, Place, Step};
use vx_ir::decls::{AdtKind, Decls};

/// `` `house.pool.hot` ``, or "this value" if the place starts at a temporary.
pub fn describe(place: &Place, body: &Body, decls: &Decls) -> String {
    let mut ty = body.locals[place.local].ty;
    let mut text = body.locals[place.local].name.map(|name| name.to_string());
    // A user writes no `*` before a field, and none at all for a closure's captures.
    let (mut stars, mut is_capture) = (0, false);
    for &step in &place.path {
        let adt = decls.adt_of(ty).map(|adt| adt.kind);
        match step {
            Step::Deref if is_capture => {}
            Step::Deref => stars += 1,
            Step::Field(..) if decls.boxed(ty).is_some() => {}
            Step::Field(_, _) if matches!(adt, Some(AdtKind::Enum)) => {
                return text.map_or("this value".into(), |text| format!("a part of `{text}`"));
            }
            Step::Field(variant, index) => {
                let field = decls.field_name(ty, variant, index);
                text = match adt {
                    Some(AdtKind::Closure(_)) => Some(field.to_string()),
                    _ => text.map(|text| format!("{text}.{field}")),
                };
                stars = 0;
            }
            Step::Index(_) => (text, stars) = (text.map(|text| text + "[_]"), 0),
        }
        is_capture = matches!(adt, Some(AdtKind::Closure(_)));
        ty = step.apply(ty, decls).expect("a verified place is well typed");
    }
    text.map_or("this value".into(), |text| format!("`{}{text}`", "*".repeat(stars)))
}
