import FoundationEssentials

/// The whole reference, as a man page and as Markdown.
enum Manual {
  static let purpose: String = "an encrypted store for JSON records"

  private enum Block {
    case section(String)
    case command(String)
    case paragraph(String)
    case code([String])
    case list(heading: String, rows: [(label: String, text: String)])
  }

  private static let conventions: String = """
    Flags go before or after the command, and -- ends them. A file named - is stdin or stdout. Results go to \
    stdout and all else to stderr. With --json an error is one object on stderr, with a stable code, a message \
    and a hint. Times are in UTC.

    A secret is never an argument. It comes from a file, a pipe or a prompt that does not show it. Its file loses \
    a byte order mark and one final line end; spaces count.

    A file that a command writes has mode 0600, appears whole or not at all, and replaces another only with \
    --force. A command that cannot be undone asks for confirmation; without a terminal it needs --yes.

    Ctrl-C, SIGTERM and a closed pipe stop the work and close the store, and the command then ends by that signal. \
    A change that was under way is whole or absent. Setting NO_COLOR turns colour off.
    """

  private static let exitStatuses: [String] = [
    "Done", "The system failed: disk full, no permission, I/O error", "Bad usage or bad input",
    "No such store, record or user", "The key is missing, damaged, wrong or locked",
    "Data is damaged, missing or rolled back",
    "Conflict: it exists already, its revision moved, or an index is unique",
    "Another writer did not finish in time", "The login was refused, or there is no active session",
  ]

  private static var blocks: [Block] {
    var blocks: [Block] = [.section("Synopsis"), .code(["secstore COMMAND [ARGUMENT...] [FLAG...]"])]
    blocks += [.section("Description")] + conventions.paragraphs.map(Block.paragraph)
    blocks += [.section("Flags for every command"), .list(heading: "Flag", rows: Flag.global.map(\.row))]
    for subject in CommandTable.subjects {
      blocks.append(.section(subject.title))
      for command in subject.commands {
        blocks += [.command(command.name), .code([command.synopsis]), .paragraph(command.summary + ".")]
        blocks += command.details.paragraphs.map(Block.paragraph)
        if !command.flags.isEmpty { blocks.append(.list(heading: "Flag", rows: command.flags.map(\.row))) }
        blocks.append(.code(command.examples.map { "$ " + $0 }))
      }
    }
    let statuses = exitStatuses.enumerated().map { (label: String($0.offset), text: $0.element) }
    return blocks + [.section("Exit status"), .list(heading: "Status", rows: statuses)]
  }

  static var markdown: String {
    let top = "# The secstore command\n\n<!-- Made by: secstore man --markdown > docs/commands.md -->"
    let body: [String] = blocks.map { block in
      switch block {
      case .section(let title): return "## \(title)"
      case .command(let name): return "### \(name)"
      case .paragraph(let text): return markdownText(text).wrapped(to: 110).joined(separator: "\n")
      case .code(let lines): return (["```"] + lines + ["```"]).joined(separator: "\n")
      case .list(let heading, let rows):
        let cells = rows.map {
          ["`\($0.label)`", markdownText($0.text)].map { $0.replacing("|", with: "\\|") }
        }
        return ([[heading, "Meaning"], ["---", "---"]] + cells).map { "| \($0.joined(separator: " | ")) |" }
          .joined(separator: "\n")
      }
    }
    return ([top] + body).joined(separator: "\n\n") + "\n"
  }

  static var roff: String {
    let top = [
      #".TH SECSTORE 1 "" "secstore \#(Program.version)" "User Commands""#, ".nh", ".ad l", ".SH NAME",
      "secstore \\- \(purpose)",
    ]
    let body: [String] = blocks.flatMap { block -> [String] in
      switch block {
      case .section(let title): [".SH \(title.uppercased())"]
      case .command(let name): [".SS \(name)"]
      case .paragraph(let text): [".PP", roffLine(text)]
      case .code(let lines): lines.flatMap { [".IP \"\" 4", "\\fB\(roffLine($0))\\fR"] }
      case .list(_, let rows): rows.flatMap { [".TP", "\\fB\(roffLine($0.label))\\fR", roffLine($0.text)] }
      }
    }
    return (top + body).joined(separator: "\n") + "\n"
  }

  /// Flags and variables are set as code, and nothing else is taken for markup.
  private static func markdownText(_ text: String) -> String {
    text.split(whereSeparator: \.isWhitespace).map { word in
      let code = word.prefix { !",;:)".contains($0) }.dropLast(
        word.hasSuffix(".") && !word.contains(")") ? 1 : 0)
      if word.hasPrefix("--") || word.hasPrefix("$") { return "`\(code)`" + word.dropFirst(code.count) }
      return word.map { "<*\\".contains($0) ? "\\\($0)" : String($0) }.joined()
    }.joined(separator: " ")
  }

  private static func roffLine(_ text: String) -> String {
    let special: [Unicode.Scalar: String] = [
      "\\": "\\e", "-": "\\-", "'": "\\(aq", "`": "\\(ga", "~": "\\(ti", "\n": " ",
    ]
    let parts: [String] = text.unicodeScalars.map { scalar in
      let digits = String(scalar.value, radix: 16, uppercase: true)
      let code = String(repeating: "0", count: max(0, 4 - digits.count)) + digits
      return special[scalar] ?? (scalar.isASCII ? String(scalar) : "\\[u\(code)]")
    }
    return "\\&" + parts.joined()
  }
}
