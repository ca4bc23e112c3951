import Foundation
import TestSupport
import Testing

/// The library's messages reach users of apps too, so only the command may name its subcommands and flags.
@Suite struct CommandHintTests {
  /// Finds the subcommands and flags that the manual lists.
  struct CommandLineSearch {
    let subcommands: [Substring]
    let flags: Set<Substring>

    init() throws {
      let manual = try String(
        contentsOf: Samples.repository.appending(path: "docs/commands.md"), encoding: .utf8)
      subcommands = manual.split(separator: "\n").filter { $0.hasPrefix("### ") }.map { $0.dropFirst(4) }
      flags = Set(manual.matches(of: #/--[a-z][a-z-]+/#).map(\.output))
    }

    func finds(in line: String) -> Bool {
      guard line.contains("--") || line.contains("secstore "),
        !line.drop(while: \.isWhitespace).hasPrefix("//")
      else { return false }
      // "A secstore backup" is a thing, and a flag that is a whole string is another program's argument.
      let prose = line.replacing("a secstore ", with: "").replacing(#/"--[a-z-]+["=]/#, with: "")
      return prose.contains("`secstore ") || subcommands.contains { prose.contains("secstore \($0)") }
        || prose.matches(of: #/--[a-z][a-z-]+/#).contains { flags.contains($0.output) }
    }
  }

  @Test func theSearchTellsAdviceFromOtherText() throws {
    let search = try CommandLineSearch()
    for advice in [#""Run secstore key forget.""#, #""Give --identity.""#, #""--force replaces it.""#] {
      #expect(search.finds(in: advice), "\(advice)")
    }
    for other in [#""It is not a secstore backup.""#, #"["delete", "--force"]"#, "  /// As --force does."] {
      #expect(!search.finds(in: other), "\(other)")
    }
  }

  @Test func noLibrarySourceNamesACommandLine() throws {
    let search = try CommandLineSearch()
    let sources = Samples.repository.appending(path: "Sources")
    let paths = try FileManager.default.subpathsOfDirectory(atPath: sources.path)
      .filter { $0.hasSuffix(".swift") && !$0.hasPrefix("secstore/") }
    #expect(paths.count > 100)
    for path in paths {
      let lines = try String(contentsOf: sources.appending(path: path), encoding: .utf8).components(
        separatedBy: "\n")
      for (number, line) in zip(1..., lines) where search.finds(in: line) {
        Issue.record(
          "Sources/\(path):\(number) names a command line. Give the error a Remedy instead: \(line)")
      }
    }
  }

  @Test func theCommandAddsItsOwnHint() throws {
    let runner = try CommandRunner()
    #expect(try runner.run("ls").errors.contains("`secstore init`"))
    try runner.succeed("init")
    #expect(try runner.run("get", "k", "--json").errors.contains("`secstore ls`"))

    // An import restates the error of the record that stopped it, and verify that of its worst problem.
    try runner.succeed("put", "k", input: "1")
    #expect(try runner.run("import", input: #"{"key":"k","value":2}"#).errors.contains("add --replace"))
    let file = try #require(runner.succeed("ls", "--json").json()["file"] as? String)
    try runner.write("store/\(file)", "damaged")
    #expect(try runner.run("verify").errors.contains("`secstore repair`"))
  }

  @Test func aWarningGetsTheCommandsHintToo() throws {
    let runner = try CommandRunner.withStore()
    try runner.succeed("sync", "add", "home", "remote")
    #expect(try runner.succeed("sync").errors.contains("`secstore sync trust home IDENTITY`"))
  }
}
