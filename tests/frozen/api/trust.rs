//! Reviewing, approving and revoking.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hookcell::{Approval, ApprovalError, Host, Review, Terms};

use crate::frozen::world::*;

const ID: &str = "project:Stop:1";

#[test]
fn approvals_keep_their_signatures() {
    type Fallible<T> = Result<T, ApprovalError>;
    let _: fn(&Host) -> Fallible<Vec<Review>> = Host::review;
    let _: fn(&Host, &Terms) -> Fallible<Vec<Review>> = Host::review_with;
    let _: fn(&Host, &[Review]) -> Fallible<()> = Host::approve;
    let _: fn(&Host) -> Fallible<Vec<Approval>> = Host::approvals;
    let _: fn(&Host, Option<&[String]>) -> Fallible<usize> = Host::revoke;
    let _: fn(Review) -> Review = Review::keep_state;
    let _: [fn(Terms) -> Terms; 2] = [Terms::native, Terms::sandboxed];
    let _: fn(Terms, Value) -> Terms = Terms::allow;
    fields!(Review {
        id: String, matcher: String, definition: String, asks: Vec<String>, code: BTreeMap<String, String>,
        approved: bool, changes: Vec<String>, native: bool, needs: Option<String>,
    });
    fields!(Approval {
        id: String, file: PathBuf, event: String, matcher: String, definition: Value,
        code: BTreeMap<String, String>, sandbox: Option<Value>, named_code: Vec<PathBuf>,
    });
}

#[tokio::test]
async fn a_hook_is_reviewed_approved_changed_and_revoked() {
    let world = World::new();
    let script = world.write("project/hook.sh", "touch ran");
    let file = world.write_json(PROJECT_HOOKS, hooks("Stop", [sh("sh hook.sh")]));
    let host = world.host();
    let review = host.review().unwrap().remove(0);
    assert_eq!((&*review.id, &*review.matcher, review.approved, review.native), (ID, "", false, true));
    assert_eq!(review.definition.parse::<Value>().unwrap(), sh("sh hook.sh"));
    assert_eq!(review.code[&script], sha256("touch ran"));
    assert!(!review.asks.is_empty() && review.changes.is_empty());

    host.approve(&[review.keep_state()]).unwrap();
    host.dispatch(world.event(&stop())).await;
    assert!(world.exists("project/ran") && host.review().unwrap()[0].approved);
    let approval = host.approvals().unwrap().remove(0);
    assert_eq!((&*approval.id, &*approval.event, &*approval.file), (ID, "Stop", Path::new(&file)));
    assert_eq!((&approval.definition, &approval.sandbox), (&sh("sh hook.sh"), &None));
    assert_eq!(serde_json::from_value::<Approval>(json!(approval)).unwrap(), approval);

    world.write("project/hook.sh", "touch other");
    let review = host.review().unwrap().remove(0);
    assert!(!review.approved && !review.changes.is_empty());
    assert_eq!(host.revoke(Some(&["project:Stop:9".to_owned()])).unwrap(), 0);
    assert_eq!(host.revoke(Some(&[ID.to_owned()])).unwrap(), 1);
    assert_eq!((host.revoke(None).unwrap(), host.approvals().unwrap()), (0, Vec::new()));
}

#[test]
fn terms_keep_a_script_in_the_sandbox_or_let_it_out() {
    fn code(terms: Terms, path: impl AsRef<Path>) -> Terms {
        terms.code(path)
    }
    let world = World::new().with_env("COLOUR", "blue");
    world.write_json(PROJECT_HOOKS, hooks("Stop", [sh("echo $COLOUR")]));
    let part = world.write("project/part.sh", "true");
    let host = world.host();
    assert!(host.review_with(&Terms::default().allow(json!({"capabilities": 7}))).is_err());

    let terms = Terms::default().sandboxed().allow(json!({"capabilities": {"write": ["out/**"]}}));
    let reviews = host.review_with(&code(terms, &part)).unwrap();
    assert!(!reviews[0].native);
    assert_has(&reviews[0].needs.as_ref().unwrap().parse().unwrap(), json!({"env": ["COLOUR"]}));
    host.approve(&reviews).unwrap();
    let approval = host.approvals().unwrap().remove(0);
    assert_has(&approval.sandbox.unwrap(), json!({"capabilities": {"env": ["COLOUR"], "write": ["out/**"]}}));
    assert_eq!(approval.named_code, [PathBuf::from(part)]);

    host.approve(&host.review_with(&Terms::default().native()).unwrap()).unwrap();
    assert_eq!(host.approvals().unwrap()[0].sandbox, None);
}
