//! Where glibc at times overlooks an anchor.
//!
//! It may let `^` follow a newline that the pattern has matched, and `$` precede one. And it may drop
//! the anchors from the copies that it makes of a repeated group. An answer is right if the pattern as
//! it is written gives it, and so does one in which these always happen.

use regex_syntax::hir::Look;

use super::tree::{Node, Tree};

pub struct Loosened {
    pub root: Node,
    /// Whether it is the same as the pattern in a text of one line.
    pub needs_newline: bool,
}

/// Says whether it has changed anything.
fn loosen_copies(node: &mut Node) -> bool {
    match node {
        Node::Repeat { body, min, max: max @ (None | Some(2..)) }
            if (*min, *max) != (0, None) && body.has(&Node::is_look) =>
        {
            let mut copy = body.clone();
            drop_anchors(&mut copy);
            loosen_copies(body);
            *node = match min.checked_sub(1) {
                Some(min) => Node::Sequence(vec![
                    *body.clone(),
                    Node::Repeat { body: copy, min, max: max.map(|max| max - 1) },
                ]),
                None => Node::Repeat { body: copy, min: 0, max: *max },
            };
            true
        }
        _ => children(node).iter_mut().fold(false, |any, child| loosen_copies(child) | any),
    }
}

fn drop_anchors(node: &mut Node) {
    if node.is_look() {
        *node = Node::Sequence(Vec::new());
    }
    children(node).iter_mut().for_each(drop_anchors);
}

fn children(node: &mut Node) -> &mut [Node] {
    match node {
        Node::Group(_, body) | Node::Repeat { body, .. } => std::slice::from_mut(body),
        Node::Sequence(nodes) | Node::Either(nodes) => nodes,
        _ => &mut [],
    }
}

impl Tree {
    pub fn loosen(&self) -> Option<Loosened> {
        let mut root = self.root.clone();
        let has_copies = loosen_copies(&mut root);
        let mut has_changed = has_copies;
        for anchor in [Look::Start, Look::End] {
            self.loosen_anchor(&mut root, anchor, false, &mut has_changed);
        }
        has_changed.then_some(Loosened { root, needs_newline: !has_copies })
    }

    /// Walks away from the end of the text that `anchor` stands for, and says whether a newline may have come last.
    fn loosen_anchor(&self, node: &mut Node, anchor: Look, at_newline: bool, has_changed: &mut bool) -> bool {
        let mut walk =
            |at_newline, node: &mut Node| self.loosen_anchor(node, anchor, at_newline, has_changed);
        match node {
            Node::Literal(unit) => *unit == u32::from('\n'),
            Node::Set(index) => self.set_contains(*index, '\n'.into()),
            Node::BackReference(_) => true,
            Node::Group(_, body) => walk(at_newline, body),
            Node::Repeat { body, .. } => {
                let after_one = walk(at_newline, body);
                if after_one && !at_newline {
                    walk(true, body);
                }
                after_one || at_newline
            }
            Node::Sequence(nodes) if anchor == Look::Start => nodes.iter_mut().fold(at_newline, walk),
            Node::Sequence(nodes) => nodes.iter_mut().rfold(at_newline, walk),
            Node::Either(nodes) => nodes.iter_mut().fold(false, |any, node| walk(at_newline, node) | any),
            Node::Look(look) => {
                if at_newline && *look == anchor {
                    *look = if anchor == Look::Start { Look::StartLF } else { Look::EndLF };
                    *has_changed = true;
                }
                at_newline
            }
        }
    }
}
