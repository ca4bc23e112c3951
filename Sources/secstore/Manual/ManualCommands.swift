import Primitives

extension Command {
  static let help: Command = Command(
    name: "help", operands: "[COMMAND...]", summary: "List the commands, or explain one",
    examples: ["secstore help put"]
  ) { context in
    try context.output.page(Help.page(about: context.arguments.operands))
  }

  /// Reached by `--version`, so it has no row in the table.
  static let version: Command = Command(name: "--version", summary: Flag.version.summary, examples: []) {
    context in
    try context.print(["version": Program.version], text: "secstore \(Program.version)")
  }

  static let completions: Command = Command(
    name: "completions", operands: "bash|zsh|fish",
    summary: "Print a script that completes commands and flags",
    details: "The scripts never open a store, so they do not complete keys.",
    examples: ["source <(secstore completions bash)"]
  ) { context in
    switch context.arguments[0] {
    case "bash": try context.output.page(Completions.bash)
    case "zsh": try context.output.page(Completions.zsh)
    default: try context.output.page(Completions.fish)
    }
  }

  static let man: Command = Command(
    name: "man", summary: "Show the whole manual",
    details: "Into a pipe or a file it prints the page as roff.",
    flags: [.markdown], examples: ["secstore man > secstore.1"]
  ) { context in
    if context.arguments.has(.markdown) { return try context.output.page(Manual.markdown) }
    guard context.output.isTerminal else { return try context.output.page(Manual.roff) }
    let viewer = #"command -v man >/dev/null && printf %s "$1" | man -l -"#
    if try !ThisProcess.runInForeground(viewer, arguments: [Manual.roff]) {
      try context.output.page(Manual.markdown)
    }
  }
}

extension Flag {
  fileprivate static let markdown: Flag = Flag("--markdown", "Print it as Markdown")
}
