import Foundation
import TestSupport
import Testing

@testable import secstore

@Suite struct UsageTests {
  @Test(arguments: [
    ["--store", "s", "--limit", "3", "ls", "p", "--long"], ["ls", "--long", "--store=s", "p", "--limit=3"],
    ["--long", "ls", "--limit", "3", "--store", "s", "--", "p"],
  ])
  func flagsGoBeforeOrAfterTheCommand(words: [String]) throws {
    let (command, arguments) = try Parser.parse(words)
    #expect(command.name == "ls")
    #expect(arguments.operands == ["p"])
    #expect(arguments.given == ["--store": ["s"], "--limit": ["3"], "--long": [""]])
  }

  @Test func twoDashesEndTheFlagsAndOneIsAnOperand() throws {
    #expect(try Parser.parse(["rm", "-", "--", "--help", "--"]).arguments.operands == ["-", "--help", "--"])
    #expect(try Parser.parse(["ls", "--after", "--json"]).arguments.given == ["--after": ["--json"]])
    #expect(try Parser.parse(["key", "--json", "rm", "ls"]).command.name == "key rm")
  }

  @Test(arguments: [
    ("stauts", "Did you mean status?"), ("list", "Did you mean ls?"),
    ("key remove x", "Did you mean key rm?"),
    ("forget", "Did you mean key forget?"), ("ls --limt 3", "Did you mean --limit?"),
    ("ls -json", "Did you mean --json?"), ("key add pasphrase", "Did you mean passphrase?"),
    ("key", "key add"), ("get", "get needs KEY"), ("get a b", "too many"), ("get -1", "Put -- before"),
    ("ls --limit", "needs a value"), ("ls --limit -1", "whole number"), ("ls --limit 1e99", "whole number"),
    ("ls --wait nan", "number of seconds"), ("ls --store a --store b", "twice"), ("ls --store=", "empty DIR"),
    ("--json", "No command"), ("help nothing", "no command 'nothing'"),
  ])
  func misuseIsExplained(line: String, explanation: String) throws {
    let outcome = try CommandRunner().run(line.components(separatedBy: " "))
    #expect(outcome.status == 2)
    #expect(outcome.errors.contains(explanation), "\(outcome)")
    #expect(outcome.output.isEmpty)
  }

  @Test(arguments: [
    ["init", "--passphrase=hunter2"], ["init", "--passphrase", "hunter2"], ["ls", "--pasword=hunter2"],
    ["put", "k", #"{"pin":"hunter2"}"#],
  ])
  func aSecretOrDocumentGivenAsAnArgumentIsNotRepeated(words: [String]) throws {
    let outcome = try CommandRunner.withStore().run(words)
    #expect(outcome.status == 2)
    #expect(!outcome.errors.contains("hunter2"))
  }

  @Test func anArgumentThatIsNotUTF8IsRefused() throws {
    let runner = try CommandRunner.withStore()
    let outcome = try runner.script(#"echo 1 | secstore put $'caf\xe9' --json"#)
    #expect(outcome.status == 2)
    #expect(outcome.errorCode == "invalid_argument")
    #expect(try runner.succeed("ls").lines == [])
  }

  @Test func helpAndVersionNeedNoStore() throws {
    let runner = try CommandRunner()
    #expect(try runner.succeed("key", "rm", "--help").text == runner.succeed("help", "key", "rm").text)
    #expect(try runner.succeed("key", "-h").text.contains("key forget"))
    #expect(try runner.succeed("--version").text == "secstore \(Program.version)\n")
    let bare = try runner.run()
    #expect(bare.status == 2 && bare.errors.contains("Usage:"))
    #expect(try runner.scratch.contents().isEmpty)
  }

  @Test func anErrorAsJSONHasCodeMessageAndHint() throws {
    let outcome = try CommandRunner().run("--json", "no\u{1B}\"such")
    let error = try #require(
      JSONSerialization.jsonObject(with: Data(outcome.errors.utf8)) as? [String: String])
    #expect(error["code"] == "invalid_argument")
    #expect(error["message"] == "There is no command 'no\u{1B}\"such'.")
    #expect(error["hint"] == "Run 'secstore help' for the commands.")
  }

  @Test func timesAndCountsAreSpelledPlainly() {
    #expect(Date(timeIntervalSince1970: 1_709_210_096.007).timestamp == "2024-02-29T12:34:56.007Z")
    #expect(Date(timeIntervalSince1970: -0.25).timestamp == "1969-12-31T23:59:59.750Z")
    #expect(
      [0, 1, 999, 1_234_567].map { $0.counting("file") } == [
        "0 files", "1 file", "999 files", "1,234,567 files",
      ])
  }
}
