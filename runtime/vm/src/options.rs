//! The settings of one run.

/// One `-ea` or `-da` option that names a class, or a package and those below it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AssertionRule {
    /// With dots. The unnamed package is the empty string.
    pub name: String,
    pub is_package: bool,
    pub enabled: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// `-Xmx`. The default is a quarter of the machine's memory.
    pub max_heap: Option<usize>,
    /// `-Xms`.
    pub initial_heap: Option<usize>,
    /// `-Xss`.
    pub stack_size: Option<usize>,
    /// `-Xgc-stress`: collect at every Nth allocation. Zero is off.
    pub gc_stress: u32,
    pub verbose_gc: bool,
    /// `-Xlog:interpreted`.
    pub logs_interpreted: bool,
    /// `-XX:ActiveProcessorCount`.
    pub processors: Option<i32>,
    /// How many of the class path's first entries are really the module path.
    pub module_path_length: usize,
    /// `--enable-preview`.
    pub preview: bool,
    /// The system properties that the VM and the user set. A later one wins.
    pub properties: Vec<(String, String)>,
    pub assertions: bool,
    pub system_assertions: bool,
    /// A later one wins.
    pub assertion_rules: Vec<AssertionRule>,
    /// The options as the user gave them.
    pub arguments: Vec<String>,
}

impl Options {
    /// Whether the options enable assertions in the class with this dotted name.
    pub fn enables_assertions(&self, class: &str, is_system_class: bool) -> bool {
        let rule = |name: &str, is_package: bool| {
            self.assertion_rules.iter().rev().find(|rule| rule.is_package == is_package && rule.name == name)
        };
        let packages = class.rmatch_indices('.').map(|(dot, _)| &class[..dot]);
        let mut packages = packages.chain((!class.contains('.')).then_some(""));
        let found = rule(class, false).or_else(|| packages.find_map(|package| rule(package, true)));
        found.map_or(if is_system_class { self.system_assertions } else { self.assertions }, |rule| rule.enabled)
    }
}
