use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::json;

use super::*;
use crate::protocol::EventKind;
use crate::seeded;

type Answer = (Authority, Vec<Action>);

fn answer() -> impl Strategy<Value = Answer> {
    use Decision::*;
    (
        prop::sample::select(&[Authority::Ceiling, Authority::User, Authority::Managed][..]),
        0..5_usize,
        any::<[bool; 3]>(),
        "[a-z]{1,6}",
    )
        .prop_map(|(authority, decision, [rewrites, informs, halts], text)| {
            let actions = [
                [Allow, Ask, Defer, Deny]
                    .get(decision)
                    .map(|decision| Action::Decide(*decision, Some(text.clone()))),
                rewrites.then(|| Action::UpdateInput(json!({"command": text}))),
                informs.then(|| Action::Context(text.clone())),
                (halts && informs).then_some(Action::Halt(Option::None)),
            ];
            // As the clip to an untrusted hook's effects leaves it.
            let event = Event::new(EventKind::PreToolUse);
            let kept = |action: &Action| {
                authority != Authority::Ceiling || crate::grant::Effect::needed_for(action, &event).is_none()
            };
            (authority, actions.into_iter().flatten().filter(kept).collect())
        })
}

fn answers() -> impl Strategy<Value = Vec<Answer>> {
    prop::collection::vec(answer(), 0..6)
}

fn folded(answers: &[Answer]) -> Outcome {
    let verdict = |(authority, actions): &Answer| Verdict {
        actions: actions.clone(),
        ..Verdict::new("hook", *authority)
    };
    fold(Event::new(EventKind::PreToolUse), answers.iter().map(verdict).collect())
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn adding_a_hook_never_weakens_the_decision(mut answers in answers(), added in answer(), at in any::<Index>()) {
        let before = folded(&answers);
        answers.insert(at.index(answers.len() + 1), added);
        let after = folded(&answers);
        prop_assert!(after.decision() >= before.decision());
        prop_assert!(after.halts() >= before.halts());
        if before.is_blocked() {
            prop_assert!(after.is_blocked() && after.updated_input().is_none());
            prop_assert!(before.reason().unwrap().lines().all(|line| after.reason().unwrap().contains(line)));
        }
    }

    #[test]
    fn order_does_not_change_the_decision(mut answers in answers()) {
        let forwards = folded(&answers).decision();
        answers.reverse();
        prop_assert_eq!(folded(&answers).decision(), forwards);
    }

    #[test]
    fn a_silent_hook_changes_nothing(mut answers in answers(), at in any::<Index>()) {
        let before = folded(&answers);
        answers.insert(at.index(answers.len() + 1), (Authority::Managed, Vec::new()));
        prop_assert_eq!(folded(&answers).actions, before.actions);
    }

    #[test]
    fn untrusted_answers_displace_no_trusted_one(answers in answers()) {
        let trusted: Vec<_> = answers.iter().filter(|(authority, _)| *authority != Authority::Ceiling).cloned().collect();
        let (alone, together) = (folded(&trusted), folded(&answers));
        if alone.decision() == together.decision() {
            prop_assert_eq!(alone.updated_input(), together.updated_input());
            prop_assert!(together.reason().unwrap_or_default().starts_with(alone.reason().unwrap_or_default()));
            prop_assert!(Vec::from_iter(together.additional_context()).starts_with(&Vec::from_iter(alone.additional_context())));
        }
    }
}
