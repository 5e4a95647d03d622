//! `PROGRAM --write-manual DIR` writes the program's man pages and completions as they are laid out in `/usr/share`.

use std::path::Path;
use std::{fs, io, process};

use clap::{Command, Parser};
use clap_complete::Shell;

/// Reads the command line, unless it asks for the manual: then that is written, and the program ends.
pub fn parse<T: Parser>() -> T {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    match &arguments[..] {
        [flag, share] if flag == "--write-manual" => match write(T::command(), Path::new(share)) {
            Ok(()) => process::exit(0),
            Err(error) => {
                eprintln!("cannot write the manual into {}: {error}", share.display());
                process::exit(1)
            }
        },
        _ => T::parse(),
    }
}

fn write(mut command: Command, share: &Path) -> io::Result<()> {
    let folder = |name| fs::create_dir_all(share.join(name)).map(|()| share.join(name));
    clap_mangen::generate_to(command.clone(), folder("man/man1")?)?;
    let name = command.get_name().to_owned();
    for (shell, place, file) in [
        (Shell::Bash, "bash-completion/completions", name.clone()),
        (Shell::Zsh, "zsh/vendor-completions", format!("_{name}")),
        (Shell::Fish, "fish/vendor_completions.d", format!("{name}.fish")),
    ] {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut command, &name, &mut script);
        fs::write(folder(place)?.join(file), script)?;
    }
    Ok(())
}
