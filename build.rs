//! Tells the binding whether its Python has a GIL, as `cfg(Py_GIL_DISABLED)`.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "python")]
    pyo3_build_config::use_pyo3_cfgs();
}
