//! Running a WebAssembly module that chooses bindings. `docs/protocols/plugins.md` gives its interface.
//!
//! It is interpreted, since the daemon may have no executable memory, and it can import nothing.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use parking_lot::Mutex;
use pillarbox_message::{Error, MessageView, Name, Scalar, refusal};
use sha2::{Digest, Sha256};
use smallvec::SmallVec;
use wasmi::{
    CompilationMode, Config, Engine, Instance, Memory, Module, Store, StoreLimits, StoreLimitsBuilder, TypedFunc,
    WasmParams, WasmResults,
};

use super::kinds::is_built_in;

const MAX_MEMORY: usize = 16 << 20;
const MAX_TABLE: usize = 10_000;
/// A unit of fuel is about one instruction. This much runs for a millisecond or two.
const FUEL_PER_MESSAGE: u64 = 250_000;
const FUEL_PER_BINDING: u64 = 2_000;
/// A module is shown this much of a body.
const MAX_BODY: usize = 16 << 10;
const MAX_KEY: usize = 255;

/// A checked module, and how it has fared since it was loaded.
pub struct Plugin {
    name: Name,
    source: Vec<u8>,
    sha256: String,
    module: Module,
    /// There are never more than the threads that route.
    idle: Mutex<Vec<Runner>>,
    calls: AtomicU64,
    /// Their number, and the cause of the last.
    failures: Mutex<(u64, Option<String>)>,
}

struct Runner {
    store: Store<StoreLimits>,
    memory: Memory,
    reserve: TypedFunc<u32, u32>,
    inspect: TypedFunc<(u32, u32, u32, u32, u32, u32), ()>,
    matches: TypedFunc<(u32, u32, u32, u32), u32>,
    input: Vec<u8>,
}

type PluginChoice = SmallVec<[usize; 8]>;

impl Plugin {
    pub const MAX_SIZE: usize = 2 << 20;

    /// Checks the module, and that it starts. `name` is the exchange type that it defines.
    pub fn load(name: &str, source: Vec<u8>) -> Result<Self, Error> {
        let invalid = |why: &str| refusal!(Precondition, "invalid plug-in '{name}': {why}");
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
        if !name.starts_with("x-") || !(3..=255).contains(&name.len()) || !name.bytes().all(is_plain) {
            return Err(invalid("its name must start with 'x-', and be at most 255 letters, digits, '-', '_' or '.'"));
        }
        if is_built_in(name) {
            return Err(invalid("the broker has an exchange type of that name"));
        }
        if source.len() > Self::MAX_SIZE {
            return Err(invalid(&format!("a module may be at most {} bytes long", Self::MAX_SIZE)));
        }
        let mut config = Config::default();
        // Compiling a function at its first call would spend that message's fuel.
        config.consume_fuel(true).compilation_mode(CompilationMode::Eager).ignore_custom_sections(true);
        let module = Module::new(&Engine::new(&config), &source)
            .map_err(|error| invalid(&format!("it is not a WebAssembly module that this broker runs: {error}")))?;
        if let Some(import) = module.imports().next() {
            return Err(invalid(&format!(
                "it imports '{}.{}', and may import nothing",
                import.module(),
                import.name()
            )));
        }
        let idle = Mutex::new(vec![Runner::start(&module).map_err(|why| invalid(&why))?]);
        let sha256 = Sha256::digest(&source).iter().map(|byte| format!("{byte:02x}")).collect();
        Ok(Self { name: name.into(), source, sha256, module, idle, calls: 0.into(), failures: Mutex::default() })
    }

    pub fn from_base64(name: &str, module: &str) -> Result<Self, Error> {
        let invalid = |error| refusal!(Precondition, "invalid plug-in '{name}': the module is not in Base64: {error}");
        Self::load(name, BASE64_STANDARD.decode(module).map_err(invalid)?)
    }

    pub fn to_base64(&self) -> String {
        BASE64_STANDARD.encode(&self.source)
    }

    pub fn sha256(&self) -> &str {
        &self.sha256
    }

    pub fn name(&self) -> &Name {
        &self.name
    }

    /// The module as it was uploaded.
    pub fn source(&self) -> &[u8] {
        &self.source
    }

    pub fn calls(&self) -> u64 {
        self.calls.load(Relaxed)
    }

    /// How many calls failed, and why the last did.
    pub fn failures(&self) -> (u64, Option<String>) {
        self.failures.lock().clone()
    }

    /// The indexes of the bindings that the module wants. `None` if it failed.
    pub(super) fn choose<'k>(
        &self,
        key: &[u8],
        message: &MessageView<'_>,
        binding_keys: impl ExactSizeIterator<Item = &'k [u8]>,
    ) -> Option<PluginChoice> {
        self.calls.fetch_add(1, Relaxed);
        let idle = self.idle.lock().pop();
        let outcome = idle.map_or_else(|| Runner::start(&self.module), Ok).and_then(|mut runner| {
            let chosen = runner.run(key, message, binding_keys).map_err(|error| error.to_string())?;
            // A runner that failed is dropped, so no later message meets what it left half done.
            self.idle.lock().push(runner);
            Ok(chosen)
        });
        outcome.map_err(|why| self.note_failure(why)).ok()
    }

    fn note_failure(&self, why: String) {
        let mut failures = self.failures.lock();
        failures.0 += 1;
        if failures.0.is_power_of_two() {
            tracing::warn!(plugin = ?self.name, failures = failures.0, cause = ?why, "a plug-in failed on a message");
        }
        failures.1 = Some(why);
    }
}

impl std::fmt::Debug for Plugin {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Plugin").field(&self.name).field(&self.sha256).finish()
    }
}

impl Runner {
    fn start(module: &Module) -> Result<Self, String> {
        let limits = StoreLimitsBuilder::new().memory_size(MAX_MEMORY).memories(1).table_elements(MAX_TABLE).tables(4);
        let mut store = Store::new(module.engine(), limits.build());
        store.limiter(|limits| limits);
        let started = store.set_fuel(FUEL_PER_MESSAGE).and_then(|()| Instance::new(&mut store, module, &[]));
        let instance = started.map_err(|error| format!("it does not start within its fuel and memory: {error}"))?;
        Ok(Self {
            memory: instance.get_memory(&store, "memory").ok_or("it must export its memory as 'memory'")?,
            reserve: export(&store, instance, "reserve", "(i32) -> i32")?,
            inspect: export(&store, instance, "inspect", "(i32, i32, i32, i32, i32, i32)")?,
            matches: export(&store, instance, "matches", "(i32, i32, i32, i32) -> i32")?,
            store,
            input: Vec::new(),
        })
    }

    fn run<'k>(
        &mut self,
        key: &[u8],
        message: &MessageView<'_>,
        binding_keys: impl ExactSizeIterator<Item = &'k [u8]>,
    ) -> Result<PluginChoice, wasmi::Error> {
        let Self { store, memory, input, .. } = self;
        // First comes room for one binding's key.
        input.clear();
        input.resize(MAX_KEY, 0);
        input.extend_from_slice(key);
        message.each_header(|name, value| write_header(input, name, value));
        let (headers_end, body) = (input.len() as u32, message.message().body());
        input.extend_from_slice(&body[..body.len().min(MAX_BODY)]);

        let (count, size) = (binding_keys.len() as u32, input.len() as u32);
        store.set_fuel(FUEL_PER_MESSAGE + FUEL_PER_BINDING * u64::from(count))?;
        let start = self.reserve.call(&mut *store, size)?;
        // Once this has worked, no address below can overflow.
        memory.write(&mut *store, start as usize, input)?;
        let (key_start, key_len) = (MAX_KEY as u32, key.len() as u32);
        let key_end = key_start + key_len;
        let (headers_len, body_len) = (headers_end - key_end, size - headers_end);
        let places = (start + key_start, key_len, start + key_end, headers_len, start + headers_end, body_len);
        self.inspect.call(&mut *store, places)?;
        let mut chosen = PluginChoice::new();
        for (index, key) in binding_keys.enumerate() {
            memory.write(&mut *store, start as usize, key)?;
            if self.matches.call(&mut *store, (start, key.len() as u32, index as u32, count))? != 0 {
                chosen.push(index);
            }
        }
        Ok(chosen)
    }
}

fn export<Params: WasmParams, Results: WasmResults>(
    store: &Store<StoreLimits>,
    instance: Instance,
    name: &str,
    signature: &str,
) -> Result<TypedFunc<Params, Results>, String> {
    instance.get_typed_func(store, name).map_err(|_| format!("it must export the function {name}{signature}"))
}

/// The name and the value as text, each after its length in four bytes.
fn write_header(out: &mut Vec<u8>, name: &[u8], value: Scalar<'_>) {
    let mut add = |bytes: &[u8]| {
        out.extend_from_slice(&(bytes.len() as u32).to_le_bytes());
        out.extend_from_slice(bytes);
    };
    add(name);
    match value {
        Scalar::Bytes(bytes) => add(bytes),
        Scalar::Bool(flag) => add(flag.to_string().as_bytes()),
        Scalar::Integer(number) => add(number.to_string().as_bytes()),
        Scalar::Float(number) => add(number.to_string().as_bytes()),
        Scalar::Null | Scalar::Compound => add(&[]),
    }
}
