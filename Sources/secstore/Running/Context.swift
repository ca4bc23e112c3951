import SecureStorage

/// What one command has to work with: its arguments, the store, and the ways to the user.
final class Context: Sendable {
  let arguments: Arguments
  let isJSON: Bool
  /// Stdout, for results.
  let output: Output
  /// Stderr, for all else.
  let messages: Messages
  /// Shared by all the commands of one shell.
  let namedStore: NamedStore
  /// The `shell` command at whose prompt this one was typed.
  let shell: Context?

  private let hasUsedStandardInput: Locked<Bool> = Locked(false)

  init(arguments: Arguments, isJSON: Bool, messages: Messages, shell: Context?) {
    self.arguments = arguments
    self.isJSON = isJSON
    self.messages = messages
    self.shell = shell
    output = Output(nil, messages: messages)
    namedStore = shell?.namedStore ?? NamedStore(arguments: arguments)
  }

  /// Says what was done: `fields` on stdout with `--json`, and otherwise the notes on stderr.
  func report(_ fields: @autoclosure () -> JSONFields, _ notes: String...) throws {
    if isJSON { return try afterTheWork { try output.json(fields()) } }
    try output.flush()
    for note in notes { messages.note(note) }
  }

  /// Prints one result on stdout: `fields` with `--json`, and otherwise `text`.
  func print(_ fields: @autoclosure () -> JSONFields, text: @autoclosure () -> String) throws {
    try isJSON ? output.json(fields()) : output.line(text())
  }

  /// Prints a list on stdout: an object a line with `--json`, and otherwise rows.
  func list<Item>(_ items: [Item], header: [String], fields: (Item) -> JSONFields, row: (Item) -> [String])
    throws
  {
    try isJSON ? items.map(fields).forEach(output.json) : output.list(items.map(row), header: header)
  }

  /// Prints a new code alone on stdout, or with `--json` as a field. It cannot be had again.
  func print(code: Secret, with fields: JSONFields) throws {
    let text = code.withUnsafeBytes { String(decoding: $0, as: UTF8.self) }
    var fields = fields
    fields.add("code", text)
    try afterTheWork { try print(fields, text: text) }
  }

  /// Prints the outcome of a change, so that a failure to print is not taken for a failure to change.
  func afterTheWork(_ print: () throws -> Void) throws {
    try StoreError.after("The command did its work") {
      try print()
      try output.flush()
    }
  }

  /// Opens a file that the user named, or stdin for `-`.
  func openInput(_ path: String) throws -> InputFile {
    guard path == "-" else { return try InputFile(path: path.expandingHome) }
    try hasUsedStandardInput.withLock { isUsed in
      guard !isUsed else {
        throw StoreError.usage(
          "Standard input can be read only once.", hint: "Give the other input as a file.")
      }
      isUsed = true
    }
    if StandardStream.input.isTerminal { messages.note("Reading from the terminal. End with Ctrl-D.") }
    return .standardInput()
  }

  /// Lends `body` stdout if `path` is nil or `-`. Otherwise it lends a new file, which appears only if
  /// `body` returns, and replaces another only with `--force`.
  func withOutput<Result>(to path: String?, _ body: (Output) throws -> Result) throws -> Result {
    guard let path, path != "-" else { return try body(output) }
    return try store().write(to: destination(path)) { file in
      let buffered = Output(file, messages: messages)
      let result = try body(buffered)
      try buffered.flush()
      return result
    }
  }

  /// Returns only if the user agrees, or gave `--yes`. `question` says what cannot be undone.
  func confirm(_ question: String) throws {
    guard !arguments.has(.yes) else { return }
    guard let terminal = try terminal() else {
      throw StoreError(
        .notConfirmed, "There is no terminal to ask on: \(question)",
        hint: "Nothing was changed. To go ahead, add --yes.")
    }
    let answer = try terminal.ask("\(question.escaped) [y/N] ")?.filter { !$0.isWhitespace }.lowercased()
    guard answer == "y" || answer == "yes" else {
      throw StoreError(.notConfirmed, "Nothing was changed.", hint: "To go ahead, answer yes.")
    }
  }

  /// For a command that scripts already run without `--yes`.
  func confirmOnTerminal(_ question: String) throws {
    if StandardStream.input.isTerminal, try terminal() != nil { try confirm(question) }
  }

  /// The terminal, ready for a question; nil if there is none.
  func terminal() throws -> Terminal? {
    try output.flush()
    messages.clearProgress()
    return Terminal()
  }
}

extension StoreError.Code {
  /// The user did not agree to something that cannot be undone.
  static let notConfirmed: Self = Self("not_confirmed", .input)
}
