import Foundation
import TestSupport
import Testing

@testable import secstore

/// Rules that hold for every row of the table, whoever adds it.
@Suite struct CommandTableTests {
  @Test func namesAreUniqueAndAFlagMeansOneThing() {
    let commands = CommandTable.commands
    #expect(Set(commands.map(\.name)).count == commands.count)
    for command in commands {
      let spellings = (command.flags + Flag.global).flatMap(\.spellings)
      #expect(Set(spellings).count == spellings.count, "\(command.name)")
    }
    for (name, flags) in Dictionary(grouping: commands.flatMap(\.flags), by: \.name) {
      #expect(Set(flags.map { $0.value == nil }).count == 1, "\(name) takes a value in some commands only")
    }
  }

  @Test func everyCommandHasExamplesThatParse() throws {
    let runner = try CommandRunner()
    // Bash splits the words. Every program is a stand-in, and that for secstore notes its arguments.
    let prelude = """
      secstore() { printf '%s\\0' "$@" $'\\1' >> words; }
      command_not_found_handle() { :; }
      PATH=/nonexistent

      """
    for command in CommandTable.commands {
      try runner.write("words", "")
      _ = try runner.script(prelude + command.examples.joined(separator: "\n") + "\nwait")
      let words = try String(contentsOf: runner.scratch["words"], encoding: .utf8).components(
        separatedBy: "\0")
      let lines = words.dropLast().split(separator: "\u{1}")
      let names = try lines.map { try Parser.parse(Array($0)).command.name }
      #expect(names.contains(command.name), "\(command.name) has no example that runs it")
    }
  }

  @Test func helpExplainsEveryCommand() throws {
    let overview = try CommandRunner().succeed("help").text
    for command in CommandTable.commands {
      #expect(overview.contains("\n  \(command.name) "))
      let page = try Help.page(about: command.words)
      #expect((command.examples + command.flags.map(\.label)).allSatisfy(page.contains), "\(command.name)")
    }
  }

  @Test func theReferenceIsCurrent() throws {
    let written = try Data(contentsOf: Samples.repository.appending(path: "docs/commands.md"))
    let isCurrent = try CommandRunner().succeed("man", "--markdown").output == written
    #expect(isCurrent, "Run: swift run secstore man --markdown > docs/commands.md")
  }

  @Test func theManPageFormatsWithoutWarnings() throws {
    let page = try CommandRunner().script("secstore man | groff -man -ww -Tutf8 -P-cbou").requireSuccess()
    #expect(page.errors == "")
    for command in CommandTable.commands { #expect(page.text.contains("secstore \(command.name)")) }
  }
}
