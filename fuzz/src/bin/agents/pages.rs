#[path = "../../../../host/src/agents/claude/project/body.rs"]
mod body;
#[path = "../../../../host/src/agents/claude/project/instructions.rs"]
mod instructions;
#[path = "../../../../host/src/agents/claude/project/page.rs"]
mod page;

use std::path::Path;

use hookcell_core::config::pages::{Page, PageKind};
use hookcell_core::config::{Config, Scope, Source, frontmatter, read_source};
use hookcell_core::places::Places;
use hookcell_fuzz::{Input, World};

const SECRET: &str = "\u{1f511}\u{1f5dd}\u{1f510}";

fn read_text(source: &Source, places: &Places) -> std::io::Result<String> {
    String::from_utf8(read_source(source, places)?).map_err(std::io::Error::other)
}

fn left_out(_: &Path, _: &Places, why: String) -> String {
    why
}

fn world() -> World {
    let world = World::empty();
    world.write(".env", SECRET);
    world.write("README.md", "@CLAUDE.md");
    world
}

/// With no approval, a page runs no command and attaches no secret, and its keys read back as they were written.
pub fn page(input: &mut Input) {
    let (text, args) = (input.text(), input.text());
    let kind = input.one_of(&[PageKind::Skill, PageKind::Command, PageKind::Agent, PageKind::Style]);
    let places = world().places;
    let page = Page { kind, name: "a".into(), alias: None, path: places.project.join("a.md") };
    let source = Source { untrusted: true, ..Source::new(Scope::Project, page.path.clone()) };
    let Ok(Some(cleaned)) = page::Cleaned::new(source, page, &text) else { return };
    let mut rendered = cleaned.render(None, &places);
    if cleaned.is_skill() {
        assert_eq!(body::commands(&rendered.body.replace("$1", "")), [""; 0], "{:?}", rendered.body);
        assert!(!rendered.body.split_whitespace().any(|word| word == "@.env"));
    }
    rendered.mentions.add_arguments(&args);
    let markdown = rendered.to_markdown();
    let (yaml, body) = frontmatter::split(&markdown);
    assert_eq!(body, rendered.body);
    if yaml.len() < 32 << 10 {
        assert_eq!(frontmatter::parse(yaml), Ok(rendered.front));
    }
}

pub fn instructions(input: &mut Input) {
    let (world, text, config) = (world(), input.text(), Config::default());
    world.write("CLAUDE.md", &text);
    world.write(".claude/rules/a.md", &text);
    let at_start = instructions::Instructions::at_start(&world.places, &config, &[]);
    assert!(!at_start.texts.iter().any(|text| text.body == SECRET));
    at_start.for_files(&[world.places.project.join("src/a.rs")]);
}
