import Primitives

/// Reads a command line. Flags go before or after the command, and `--` ends them.
struct Parser {
  private var rest: ArraySlice<String>
  /// The words that name the command, or as much of its name as has been seen.
  private var name: [String] = []
  private var command: Command?
  private var operands: [String] = []
  private var flags: [(spelling: String, value: String?)] = []

  static func parse(_ words: [String]) throws -> (command: Command, arguments: Arguments) {
    var parser = Parser(rest: words[...])
    parser.split()
    return try parser.check()
  }

  /// Whether errors are wanted as JSON, which must be known even for a line that does not parse.
  static func wantsJSON(_ words: [String]) -> Bool { words.prefix { $0 != "--" }.contains(Flag.json.name) }

  private mutating func split() {
    var flagsHaveEnded = false
    while let word = rest.popFirst() {
      if flagsHaveEnded || word.utf8.count < 2 || word.utf8.first != UInt8(ascii: "-") {
        take(word, mayExtendName: !flagsHaveEnded || command == nil)
      } else if word == "--" {
        flagsHaveEnded = true
      } else if let equals = word.utf8.firstIndex(of: UInt8(ascii: "=")) {
        let parts = [word.utf8[..<equals], word.utf8[equals...].dropFirst()].map {
          String(decoding: $0, as: UTF8.self)
        }
        flags.append((parts[0], parts[1]))
      } else {
        // Until the command is known, any command's flag may be meant.
        let flag =
          flag(spelled: word) ?? CommandTable.commands.flatMap(\.flags).first { $0.spellings.contains(word) }
        flags.append((word, flag?.value == nil ? nil : rest.popFirst()))
      }
    }
  }

  private mutating func take(_ word: String, mayExtendName: Bool) {
    let longer =
      mayExtendName && operands.isEmpty
      ? CommandTable.command(named: (name + [word]).joined(separator: " ")) : nil
    guard longer != nil || name.isEmpty else { return operands.append(word) }
    name.append(word)
    command = longer
  }

  private func flag(spelled spelling: String) -> Flag? {
    ((command?.flags ?? []) + Flag.global).first { $0.name == spelling || $0.short == spelling }
  }

  private func check() throws -> (command: Command, arguments: Arguments) {
    let spellings = flags.map(\.spelling)
    if spellings.contains(where: Flag.help.spellings.contains) { return (.help, Arguments(operands: name)) }
    if spellings.contains(Flag.version.name) { return (.version, Arguments()) }
    guard let command else {
      if name.isEmpty { _ = try checkedFlags() }
      throw CommandTable.unknownCommand(name + operands)
    }
    let arguments = Arguments(operands: operands, given: try checkedFlags())
    if let missing = command.flags.first(where: { $0.isRequired && !arguments.has($0) }) {
      throw misuse("\(command.name) needs \(missing.label).")
    }
    try checkOperands(of: command)
    return (command, arguments)
  }

  private func checkedFlags() throws -> [String: [String]] {
    var given: [String: [String]] = [:]
    for (spelling, value) in flags {
      guard let flag = flag(spelled: spelling) else { throw unknownFlag(spelling) }
      switch (flag.value, value) {
      case (nil, nil): break
      case (nil, .some): throw misuse("\(flag.name) takes no value.")
      case (.some(let placeholder), nil): throw misuse("\(flag.name) needs a value: \(placeholder.text).")
      case (.some(let placeholder), .some(let value)):
        try check(value, against: placeholder, called: flag.name)
        if given[flag.name] != nil && !flag.isRepeatable { throw misuse("\(flag.name) is given twice.") }
      }
      given[flag.name, default: []].append(value ?? "")
    }
    return given
  }

  private func checkOperands(of command: Command) throws {
    let placeholders = command.operandPlaceholders
    if let missing = placeholders.dropFirst(operands.count).first, !missing.isOptional {
      throw misuse("\(command.name) needs \(missing.bare).")
    }
    if operands.count > placeholders.count && placeholders.last?.isRepeatable != true {
      let close = CommandTable.suggestions(for: operands[0], inGroup: command.name)
      throw misuse("\(command.name) was given too many arguments.", suggesting: close)
    }
    for (operand, placeholder) in zip(operands, placeholders) {
      try check(operand, against: placeholder, called: command.name)
    }
  }

  private func check(_ value: String, against placeholder: Placeholder, called name: String) throws {
    if value.isEmpty && placeholder.isPath { throw misuse("\(name) was given an empty \(placeholder.bare).") }
    if placeholder.bare == "FILE" && value.hasSuffix("/") {
      throw misuse("\(name) takes a file, and a path that ends in a slash names a directory.")
    }
    let choices = placeholder.choices
    guard choices.isEmpty || choices.contains(value) else {
      throw misuse("\(name) takes \(choices.alternatives).", suggesting: value.closest(among: choices))
    }
  }

  private func unknownFlag(_ spelling: String) -> StoreError {
    let names = ((command?.flags ?? []) + Flag.global).map(\.name)
    let close = (spelling.hasPrefix("--") ? spelling : "-" + spelling).closest(among: names)
    let help = "Run 'secstore help\(command.map { " " + $0.name } ?? "")' for the flags."
    return .usage(
      "\(command?.name ?? "secstore") has no flag \(spelling).",
      hint: close.asQuestion + help
        + (close.isEmpty ? " Put -- before an argument that starts with a dash." : ""))
  }

  private func misuse(_ message: String, suggesting close: [String] = []) -> StoreError {
    .usage(message, hint: close.asQuestion + "Usage: \(command?.synopsis ?? "secstore COMMAND")")
  }
}

extension CommandTable {
  /// The error for words that name no command.
  static func unknownCommand(_ words: [String]) -> StoreError {
    let list = "Run 'secstore help' for the commands."
    guard let first = words.first else { return .usage("No command was given.", hint: list) }
    let members = commands(inGroup: first).map(\.name)
    guard !members.isEmpty else {
      return .usage(
        "There is no command '\(first)'.", hint: suggestions(for: first, inGroup: nil).asQuestion + list)
    }
    guard let second = words.dropFirst().first else {
      return .usage("'\(first)' needs a second word.", hint: "Use \(members.alternatives).")
    }
    return .usage(
      "There is no command '\(first) \(second)'.",
      hint: suggestions(for: second, inGroup: first).asQuestion
        + "Run 'secstore help \(first)' for the commands.")
  }
}
