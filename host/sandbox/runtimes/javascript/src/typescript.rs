//! TypeScript to JavaScript, with no type checking, as `bun` and `tsx` do it.

use oxc_allocator::Allocator;
use oxc_codegen::Codegen;
use oxc_parser::{ParseOptions, Parser};
use oxc_semantic::SemanticBuilder;
use oxc_span::SourceType;
use oxc_transformer::{TransformOptions, Transformer};
use std::path::Path;

/// Removes types and the imports that only they use, and lowers enums, namespaces and parameter
/// properties. Given JavaScript, it checks the syntax. The error is the first diagnostic.
pub fn strip(source: &str, path: &Path) -> Result<String, String> {
    let allocator = Allocator::default();
    let options = ParseOptions { allow_return_outside_function: true, ..ParseOptions::default() };
    let source_type = SourceType::from_path(path).unwrap_or(SourceType::ts());
    let mut parsed = Parser::new(&allocator, source, source_type).with_options(options).parse();
    if let Some(error) = parsed.diagnostics.errors().next() {
        return Err(error.to_string());
    }
    let analysis = SemanticBuilder::new()
        .with_enum_eval(true)
        .with_check_syntax_error(source_type.is_javascript())
        .build(&parsed.program);
    if let Some(error) = analysis.diagnostics.errors().next() {
        return Err(error.to_string());
    }
    let scoping = analysis.semantic.into_scoping();
    let transformed = Transformer::new(&allocator, path, &TransformOptions::default())
        .build_with_scoping(scoping, &mut parsed.program);
    if let Some(error) = transformed.diagnostics.errors().next() {
        return Err(error.to_string());
    }
    Ok(Codegen::new().build(&parsed.program).code)
}
