//! Measures how fast one thread checks every class of the JDK, starting with an empty cache.

use std::collections::HashMap;
use std::error::Error;
use std::time::Instant;

use jaot_sources::{JImage, Jdk};
use jaot_verifier::{ClassSet, FormatRules};

fn main() -> Result<(), Box<dyn Error>> {
    let image = JImage::open(&Jdk::find()?)?;
    let mut classes = HashMap::new();
    for module in image.module_names() {
        for path in image.resource_names(module) {
            if let Some(name) = path.strip_suffix(b".class").filter(|name| name != b"module-info") {
                classes.extend(image.resource(module, &path)?.map(|bytes| (name.to_vec(), bytes)));
            }
        }
    }
    for _ in 0..3 {
        let set = ClassSet::new(FormatRules { preview: true }, |name| Ok(classes.get(&**name).map(|&it| it.into())));
        let start = Instant::now();
        classes.values().try_for_each(|bytes| set.check(bytes))?;
        let seconds = start.elapsed().as_secs_f64();
        println!("{} classes in {seconds:.2} s: {:.0} a second", classes.len(), classes.len() as f64 / seconds);
    }
    Ok(())
}
