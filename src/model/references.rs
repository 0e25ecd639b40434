//! Who refers to whom in the configuration, with the same nodes as the engine's own graph.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, NodeFiltered, Walker};

use super::address::qualified;
use super::config::{ModuleCall, SourceFile};
use super::hcl::{Attribute, Block};
use super::{address, hcl};

const MODULE_SETTINGS: [&str; 6] = ["source", "version", "providers", "count", "for_each", "depends_on"];

/// What a node stands for.
#[derive(Clone, Copy, PartialEq)]
pub enum NodeKind {
    Resource,
    /// A local value, a variable, an output or a provider configuration.
    Value,
    /// What a whole module waits for: the `count`, `for_each` and `depends_on` of its call.
    ModuleStart,
    /// What `depends_on` a module waits for: everything in it.
    ModuleEnd,
}

/// Something that can be referred to. Its address has no instance keys.
pub struct Node {
    pub address: String,
    pub kind: NodeKind,
    pub is_volatile: bool,
}

/// A node of the engine's own graph, as one of its errors names it.
#[derive(Debug, PartialEq)]
pub struct Member {
    /// With instance keys, as in `module.m[0].a.b["x"]`.
    pub name: String,
    /// The address of the block that declares it, as in `module.m.a.b`.
    pub block: String,
}

/// Where a reference is written.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub file: &'a Path,
    pub line: usize,
    /// The argument or nested block that holds it.
    pub holder: &'a str,
}

/// An edge leads from the one that refers. It has no site if the engine adds it by itself.
#[derive(Default)]
pub struct References<'a> {
    pub graph: DiGraph<Node, Option<Site<'a>>>,
    nodes: HashMap<String, NodeIndex>,
    outputs: HashMap<&'a str, Vec<NodeIndex>>,
    /// From a provider's address in a module to the name that the caller has for it.
    passed_providers: HashMap<String, String>,
}

/// Arguments whose references belong to one node and are resolved in one module.
struct Mentions<'a> {
    from: NodeIndex,
    scope: &'a str,
    file: &'a SourceFile,
    holder: &'a str,
    attributes: Vec<&'a Attribute>,
}

impl<'a> References<'a> {
    pub fn of(tree: &'a [ModuleCall]) -> Self {
        let mut references = Self::default();
        let mut mentions = Vec::new();
        let mut provider_users = Vec::new();
        for call in tree {
            for (file, block) in call.module.blocks() {
                let declared = references.declare(&call.address, file, block);
                if file.is_override {
                    let is_replaced = |old: &Mentions| {
                        declared
                            .iter()
                            .any(|new| (new.from, new.holder) == (old.from, old.holder) && !old.file.is_override)
                    };
                    mentions.retain(|old| !is_replaced(old));
                }
                mentions.extend(declared);
                if let Some(address) = resource_address(block).filter(|_| !file.is_override) {
                    provider_users.push((call.address.as_str(), address, file, block));
                }
            }
        }
        for call in tree {
            mentions
                .extend(call.module.blocks().filter_map(|(file, block)| references.import(&call.address, file, block)));
        }
        mentions.iter().for_each(|mentions| references.connect(mentions));
        for (scope, address, file, block) in provider_users {
            references.connect_provider(scope, &address, file, block);
        }
        references
    }

    pub fn find(&self, address: &str) -> Option<NodeIndex> {
        self.nodes.get(address).copied()
    }

    /// The node that depends on all of a resource or a module call.
    pub fn find_whole(&self, address: &str) -> Option<NodeIndex> {
        self.find(&module_end(address)).or(self.find(address))
    }

    /// Whether a resource's own arguments come out differently in every plan.
    pub fn never_settles(&self, resource: NodeIndex) -> bool {
        let passes_value_on = |node: NodeIndex| {
            let Node { kind, address, .. } = &self.graph[node];
            let is_data = address::split(address).0.last().is_some_and(|last| last.name.starts_with("data."));
            node == resource || *kind == NodeKind::Value || is_data
        };
        let values = NodeFiltered::from_fn(&self.graph, passes_value_on);
        Dfs::new(&values, resource).iter(&values).any(|node| self.graph[node].is_volatile)
    }

    /// Everything that `start` depends on, directly or not, and itself.
    pub fn reachable(&self, start: NodeIndex) -> HashSet<NodeIndex> {
        Dfs::new(&self.graph, start).iter(&self.graph).collect()
    }

    /// The node of that name in the module `scope`, added if it is new.
    fn node(&mut self, scope: &str, name: &str, kind: NodeKind) -> NodeIndex {
        let address = qualified(scope, name);
        if let Some(known) = self.find(&address) {
            return known;
        }
        let node = self.graph.add_node(Node { address: address.clone(), kind, is_volatile: false });
        self.nodes.insert(address, node);
        if let (Some(start), Some(end)) = (self.find(scope), self.find(&module_end(scope))) {
            self.graph.add_edge(node, start, None);
            self.graph.add_edge(end, node, None);
        }
        node
    }

    fn declare(&mut self, scope: &'a str, file: &'a SourceFile, block: &'a Block) -> Vec<Mentions<'a>> {
        let mention = |from, holder: &'a str, attributes| Mentions { from, scope, file, holder, attributes };
        let each_attribute = block.body.attributes.iter();
        let name = block.name();
        let node = match block.kind.as_str() {
            "locals" => {
                let local = |attribute: &'a Attribute| {
                    let node = self.node(scope, &format!("local.{}", attribute.name), NodeKind::Value);
                    mention(node, &attribute.name, vec![attribute])
                };
                return each_attribute.map(local).collect();
            }
            "module" => {
                let call = format!("module.{name}");
                let start = self.node(scope, &call, NodeKind::ModuleStart);
                self.node(scope, &module_end(&call), NodeKind::ModuleEnd);
                let passed = block.body.attribute("providers").map(|providers| hcl::name_pairs(&providers.source));
                for (inner, outer) in passed.unwrap_or_default() {
                    self.passed_providers.insert(qualified(scope, &format!("{call}.provider.{inner}")), outer);
                }
                let argument = |attribute: &'a Attribute| {
                    let variable = format!("var.{}", attribute.name);
                    let is_setting = MODULE_SETTINGS.contains(&attribute.name.as_str());
                    let node = if is_setting {
                        start
                    } else {
                        self.node(&qualified(scope, &call), &variable, NodeKind::Value)
                    };
                    mention(node, &attribute.name, vec![attribute])
                };
                return each_attribute.filter(|attribute| attribute.name != "providers").map(argument).collect();
            }
            // A variable's validation may name the variable itself.
            "variable" => {
                self.node(scope, &format!("var.{name}"), NodeKind::Value);
                return Vec::new();
            }
            "output" => {
                let node = self.node(scope, &format!("output.{name}"), NodeKind::Value);
                self.outputs.entry(scope).or_default().push(node);
                node
            }
            "provider" => {
                let alias = block.body.text("alias").map(|alias| format!(".{alias}")).unwrap_or_default();
                self.node(scope, &format!("provider.{name}{alias}"), NodeKind::Value)
            }
            _ => match resource_address(block) {
                Some(address) => self.node(scope, &address, NodeKind::Resource),
                None => return Vec::new(),
            },
        };
        let own = each_attribute.filter(|attribute| attribute.name != "provider");
        let nested = block.body.blocks.iter().map(|inner| {
            mention(node, if inner.kind == "dynamic" { inner.name() } else { &inner.kind }, inner.body.all_attributes())
        });
        own.map(|attribute| mention(node, &attribute.name, vec![attribute])).chain(nested).collect()
    }

    /// What an `import` block refers to, its resource waits for.
    fn import(&self, scope: &'a str, file: &'a SourceFile, block: &'a Block) -> Option<Mentions<'a>> {
        let to = block.body.attribute("to").filter(|_| block.kind == "import")?;
        let keyless: String = to.source.trim_matches('"').split(['[', ']']).step_by(2).collect();
        let attributes = block.body.attributes.iter().filter(|it| !matches!(it.name.as_str(), "to" | "provider"));
        let from = self.find(&qualified(scope, &keyless))?;
        Some(Mentions { from, scope, file, holder: "import", attributes: attributes.collect() })
    }

    fn connect(&mut self, mentions: &Mentions<'a>) {
        for attribute in &mentions.attributes {
            self.graph[mentions.from].is_volatile |= attribute.usage.is_volatile;
            for reference in &attribute.usage.references {
                let site = Site { file: &mentions.file.path, line: reference.line, holder: mentions.holder };
                for target in self.resolve(mentions.scope, &reference.names, attribute.name == "depends_on") {
                    self.graph.add_edge(mentions.from, target, Some(site));
                }
            }
        }
    }

    fn resolve(&self, scope: &str, names: &[String], is_depends_on: bool) -> Vec<NodeIndex> {
        let length = if matches!(names[0].as_str(), "data" | "ephemeral") { 3 } else { 2 };
        let Some(subject) = names.get(..length).map(|names| qualified(scope, &names.join("."))) else {
            return Vec::new();
        };
        if names[0] != "module" {
            return self.find(&subject).into_iter().collect();
        }
        let output = names.get(2).and_then(|name| self.find(&format!("{subject}.output.{name}")));
        match output {
            Some(output) if !is_depends_on => vec![output],
            _ => {
                let outputs = self.outputs.get(subject.as_str()).filter(|_| !is_depends_on);
                outputs.into_iter().flatten().copied().chain(self.find(&module_end(&subject))).collect()
            }
        }
    }

    /// A resource needs its provider's configuration, which a module inherits from its callers.
    fn connect_provider(&mut self, scope: &str, resource: &str, file: &'a SourceFile, block: &'a Block) {
        let chosen = block.body.attribute("provider").and_then(|attribute| attribute.usage.references.first());
        let implied = || block.implied_provider().to_string();
        let found = self.find_provider(scope, &chosen.map_or_else(implied, |reference| reference.names.join(".")));
        if let (Some(from), Some(to)) = (self.find(&qualified(scope, resource)), found) {
            let line = chosen.map_or(block.line, |reference| reference.line);
            self.graph.add_edge(from, to, Some(Site { file: &file.path, line, holder: "provider" }));
        }
    }

    fn find_provider(&self, scope: &str, name: &str) -> Option<NodeIndex> {
        let address = qualified(scope, &format!("provider.{name}"));
        let caller = scope.rsplitn(3, '.').nth(2).unwrap_or_default();
        match self.passed_providers.get(&address) {
            Some(outer) => self.find_provider(caller, outer),
            None if scope.is_empty() => self.find(&address),
            None => self.find(&address).or_else(|| self.find_provider(caller, name)),
        }
    }
}

fn module_end(call: &str) -> String {
    format!("{call} (close)")
}

fn resource_address(block: &Block) -> Option<String> {
    match block.kind.as_str() {
        "resource" => Some(block.labels.join(".")),
        "data" | "ephemeral" => Some(format!("{}.{}", block.kind, block.labels.join("."))),
        _ => None,
    }
}
