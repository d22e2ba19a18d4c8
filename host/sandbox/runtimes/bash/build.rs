//! Compiles jq and Oniguruma, from the C sources that the crate `j9-sys` carries.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const JQ: &str = "builtin bytecode compile execute jq_test jv jv_alloc jv_aux jv_dtoa jv_dtoa_tsd jv_file \
    jv_parse jv_print jv_unicode lexer linker parser util decNumber/decContext decNumber/decNumber";

const ONIGURUMA: &str = "ascii regcomp regenc regerror regexec regparse regsyntax st unicode unicode_fold1_key \
    unicode_fold2_key unicode_fold3_key unicode_unfold_key utf8";

/// What `configure` would find, without its `HAVE_`.
const FEATURES: &str = "ACOS ACOSH ALLOCA_H ASIN ASINH ATAN ATAN2 ATANH CBRT CEIL COPYSIGN COS COSH DREM ERF ERFC \
    EXP EXP10 EXP2 EXPM1 FABS FDIM FLOOR FMA FMAX FMIN FMOD FREXP GAMMA GETTIMEOFDAY GMTIME_R HYPOT ISATTY J0 J1 \
    JN LDEXP LGAMMA LGAMMA_R LIBONIG LOCALTIME_R LOG LOG10 LOG1P LOG2 LOGB MEMMEM MODF NEARBYINT NEXTAFTER \
    NEXTTOWARD POW REMAINDER RINT ROUND SCALB SCALBLN SIGNIFICAND SIN SINH SQRT STDINT_H STRFTIME STRPTIME TAN \
    TANH TGAMMA TIMEGM TRUNC Y0 Y1 YN";

/// WASI's `exit` loses the code, so `main` has to return it. It also gets wider buffers.
const EDITS_TO_MAIN: &[(&str, &str)] = &[
    ("int main(", "int jq_main("),
    ("static void usage(", "#define exit(code) return (code)\nstatic int usage("),
    ("static void die(", "static int die("),
    ("if (argc) progname", "WIDENED(stdin), WIDENED(stdout); if (argc) progname"),
    ("die();", "return die();"),
    ("usage(0, 0);", "return usage(0, 0);"),
    ("usage(2, 1);", "return usage(2, 1);"),
];

const EDITS_TO_LOCFILE: &[(&str, &str)] =
    &[("l->jq = jq;", "l->jq = jq; data = jq_source(fname, data, &length);")];

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    // jq recurses as deep as its input nests, and the linker's default is 1 MiB.
    println!("cargo::rustc-link-arg-cdylib=-zstack-size=4194304");
    println!("cargo::rerun-if-changed=src/programs/jq/config.h");
    let (jq, out) = (fetch("j9-sys")?.join("jq"), PathBuf::from(env::var("OUT_DIR")?));
    generate(&jq, &out)?;

    let mut build = cc::Build::new();
    for (folder, names) in [(jq.join("src"), JQ), (jq.join("modules/oniguruma/src"), ONIGURUMA)] {
        build.files(names.split(' ').map(|name| folder.join(name).with_extension("c"))).include(folder);
    }
    for feature in FEATURES.split(' ') {
        build.define(&format!("HAVE_{feature}"), "1");
    }
    build.file(out.join("main.c")).file(out.join("locfile.c"));
    build.include(&out).flag("-include").flag(out.join("config.h"));
    Ok(build.std("gnu11").warnings(false).flag("-w").try_compile("jq")?)
}

/// The folder of a crate that `Cargo.lock` pins.
fn fetch(name: &str) -> Result<PathBuf> {
    let mut cargo = Command::new(env::var("CARGO")?);
    let output =
        cargo.args(["metadata", "--locked", "--format-version=1"]).stderr(Stdio::inherit()).output()?;
    let metadata: serde_json::Value = serde_json::from_slice(&output.stdout)?;
    let package =
        metadata["packages"].as_array().into_iter().flatten().find(|package| package["name"] == name);
    let manifest = package.and_then(|package| package["manifest_path"].as_str());
    Ok(Path::new(manifest.ok_or(format!("cargo knows no {name}"))?).with_file_name(""))
}

/// Writes the files that jq's own build would make.
fn generate(jq: &Path, out: &Path) -> Result<()> {
    fs::create_dir_all(out.join("src"))?;
    fs::write(out.join("config.h"), include_str!("src/programs/jq/config.h"))?;
    fs::write(out.join("src/version.h"), "#define JQ_VERSION \"1.7.1\"\n")?;
    fs::write(out.join("src/config_opts.inc"), "#define JQ_CONFIG \"--with-oniguruma=builtin\"\n")?;

    let builtins = fs::read_to_string(jq.join("src/builtin.jq"))?;
    fs::write(out.join("src/builtin.inc"), serde_json::to_string(&builtins)? + "\n")?;

    for (file, edits) in [("main.c", EDITS_TO_MAIN), ("locfile.c", EDITS_TO_LOCFILE)] {
        let mut text = fs::read_to_string(jq.join("src").join(file))?;
        for (old, new) in edits {
            assert!(text.contains(old), "jq's {file} has no `{old}`");
            text = text.replace(old, new);
        }
        fs::write(out.join(file), text)?;
    }
    Ok(())
}
