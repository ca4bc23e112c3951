/// The pages that `help` prints.
enum Help {
  private static let width: Int = 80

  static var overview: String {
    let subjects = CommandTable.subjects.map {
      section($0.title, rows: $0.commands.map { ($0.name, $0.summary) })
    }
    return blocks(
      ["secstore: \(Manual.purpose)", "Usage: secstore COMMAND [ARGUMENT...] [FLAG...]"] + subjects + [
        section("Flags for every command", rows: Flag.global.map(\.row)),
        "Run 'secstore help COMMAND' for details and an example, or 'secstore man'.",
      ])
  }

  /// About everything, a group or one command.
  static func page(about words: [String]) throws -> String {
    guard !words.isEmpty else { return overview }
    let name = words.joined(separator: " ")
    let members = CommandTable.commands(inGroup: name)
    let group = section("Commands", rows: members.map { ($0.name, $0.summary) })
    guard let command = CommandTable.command(named: name) else {
      if members.isEmpty { throw CommandTable.unknownCommand(words) }
      return blocks([group, examples(members.compactMap(\.examples.first))])
    }
    let usage = "Usage: " + command.synopsis.wrapped(to: width - 9).joined(separator: "\n         ")
    let text = ([command.summary + "."] + command.details.paragraphs).map {
      $0.wrapped(to: width).joined(separator: "\n")
    }
    return blocks(
      [usage] + text + [
        section("Flags", rows: command.flags.map(\.row)), group, examples(command.examples),
        "Run 'secstore help' for the flags that every command takes.",
      ])
  }

  private static func examples(_ lines: [String]) -> String {
    ([lines.count == 1 ? "Example:" : "Examples:"] + lines).joined(separator: "\n  ")
  }

  private static func section(_ title: String, rows: [(label: String, text: String)]) -> String {
    guard let longest = rows.map(\.label.count).max() else { return "" }
    let indent = max(longest, 14) + 4
    let lines = rows.map { row in
      ("  " + row.label).padded(to: indent)
        + row.text.wrapped(to: width - indent).joined(separator: "\n" + "".padded(to: indent))
    }
    return ([title + ":"] + lines).joined(separator: "\n")
  }

  private static func blocks(_ blocks: [String]) -> String {
    blocks.filter { !$0.isEmpty }.joined(separator: "\n\n") + "\n"
  }
}

extension Flag {
  /// How help and the manual list it.
  var row: (label: String, text: String) { (label, summary + (variable.map { ". Variable: \($0)" } ?? "")) }
}
