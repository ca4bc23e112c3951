/// One row of the table that drives parsing, help, completions and the manual.
struct Command: Sendable {
  /// One word, or a group and a word: `key add`.
  let name: String
  /// As the manual shows them, such as `KEY [FILE]`, `KEY...` or `USER on|off`. The parser holds users to it.
  var operands: String = ""
  /// One line, starting with a capital, without a full stop.
  let summary: String
  /// Plain sentences. A blank line starts a paragraph.
  var details: String = ""
  var flags: [Flag] = []
  /// Whole shell lines.
  let examples: [String]
  /// False for a command that makes or removes a store, which makes no sense on one that is held open.
  var runsInShell: Bool = true
  let run: @Sendable (Context) throws -> Void

  var words: [String] { name.split(separator: " ").map(String.init) }
  var operandPlaceholders: [Placeholder] { operands.split(separator: " ").map { Placeholder(String($0)) } }

  var synopsis: String {
    let shown = flags.map { flag in
      let text = [flag.name, flag.value?.text].compactMap { $0 }.joined(separator: " ")
      return (flag.isRequired ? text : "[\(text)]") + (flag.isRepeatable ? "..." : "")
    }
    return (["secstore", name, operands] + shown).filter { !$0.isEmpty }.joined(separator: " ")
  }
}

/// The commands under one heading of the manual.
struct Subject: Sendable {
  let title: String
  let commands: [Command]
}

/// The word that stands for an operand or a flag's value, and what its spelling means.
struct Placeholder: Sendable {
  let text: String

  init(_ text: String) { self.text = text }

  var isOptional: Bool { text.utf8.first == UInt8(ascii: "[") }
  var isRepeatable: Bool { text.hasSuffix("...") || text.hasSuffix("...]") }
  var isPath: Bool { bare.split(separator: "|").contains { $0.hasPrefix("FILE") || $0 == "DIR" } }
  var bare: String { String(text.drop { $0 == "[" }.prefix { $0 != "." && $0 != "]" }) }

  /// Lower-case words between bars are the only values allowed. Empty if any value is.
  var choices: [String] {
    let words = bare.split(separator: "|").map(String.init)
    return words.count > 1 && bare == bare.lowercased() ? words : []
  }
}
