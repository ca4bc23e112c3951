import Foundation
import SecureStorage
import TestSupport
import Testing

@Suite struct PassphraseTests {
  /// Made by the library, where hashing can be cheap.
  private func store(passphrase: String) throws -> CommandRunner {
    let runner = try CommandRunner()
    let slot = NewSlot.passphrase(try Secret(passphrase), cost: .cheapest)
    try SecureStore.create(at: runner.store, keyFile: runner.keyFile, slot: slot).close()
    return runner
  }

  private func status(_ runner: CommandRunner, given passphrase: String) throws -> Int32 {
    try runner.run("ls", "--passphrase-file", "-", input: passphrase).status
  }

  @Test func fileAndPipeLoseAMarkAndOneLineEnd() throws {
    let runner = try store(passphrase: "caf\u{E9} au lait")
    for text in [
      "café au lait", "café au lait\n", "café au lait\r\n", "\u{FEFF}café au lait\r\n", "cafe\u{301} au lait",
    ] {
      #expect(try status(runner, given: text) == 0)
      try runner.succeed("ls", "--passphrase-file", runner.write("secret", text))
    }
    try runner.succeed(
      "ls", "--passphrase-file", runner.write("secret", #require("café au lait\r\n".data(using: .utf16))))
    try runner.script("SECSTORE_PASSPHRASE_FILE=<(echo café au lait) secstore ls").requireSuccess()
    for text in ["café au lait ", "café au lait \n", "café au lait\n\n", "café au lait\r", ""] {
      #expect(try status(runner, given: text) == 4)
    }
  }

  @Test(arguments: [73, 1000, 1024]) func everyByteCounts(length: Int) throws {
    let start = String(repeating: "x", count: length - 1)
    let runner = try store(passphrase: start + "a")
    #expect(try status(runner, given: start + "a\r\n") == 0)
    #expect(try status(runner, given: start + "b\r\n") == 4)
  }

  @Test func aLongOrEndlessSecretIsRefused() throws {
    let runner = try store(passphrase: "open sesame")
    #expect(try status(runner, given: String(repeating: "x", count: 1025)) == 2)
    let outcome = try runner.script("yes | secstore ls --passphrase-file -")
    #expect(outcome.status == 2 && outcome.errors.contains("1,024"))
  }

  @Test func withNoTerminalItFailsAtOnce() throws {
    let outcome = try store(passphrase: "open sesame").start("ls", "--json").wait()
    #expect(outcome.status == 4)
    #expect(outcome.errorCode == "passphrase_required")
  }

  @Test func stdinIsNotSharedWithADocument() throws {
    let outcome = try store(passphrase: "1").run("put", "k", "--passphrase-file", "-", input: "1\n")
    #expect(outcome.status == 2 && outcome.errors.contains("only once"))
  }

  @Test(arguments: [("open sesame\n", 0), ("open sesame \n", 4), ("\u{4}", 4), ("open sesame\u{3}", 130)])
  func thePromptHidesTheSecretAndRestoresTheEcho(typed: String, status: Int32) throws {
    let command = try store(passphrase: "open sesame").startOnTerminal("ls")
    try command.expect("Passphrase: ")
    #expect(!command.isEchoing)
    try command.send(typed)
    for _ in 0..<(typed == "open sesame \n" ? 2 : 0) {
      try command.expect("Wrong passphrase. Try again.\r\nPassphrase: ")
      try command.send(typed)
    }
    let outcome = try command.wait()
    #expect(outcome.status == status)
    #expect(!outcome.text.contains("sesame"))
    #expect(command.isEchoing)
  }

  @Test func theCommandsOfAPipelineAskInTurn() throws {
    let runner = try store(passphrase: "open sesame")
    let pipeline = try runner.launch(
      ["bash", "-c", "secstore status --json | secstore put status"], input: .terminal)
    for _ in 0..<2 {
      try pipeline.expect("Passphrase: ")
      try pipeline.send("open sesame\n")
    }
    #expect(try pipeline.wait().text == "Passphrase: \r\nPassphrase: \r\n")
    #expect(pipeline.isEchoing)
    try runner.succeed("get", "status", "--passphrase-file", "-", input: "open sesame")
  }

  @Test(arguments: [true, false]) func initAsksTwiceWithThreeTries(matching: Bool) throws {
    let runner = try CommandRunner()
    let command = try runner.startOnTerminal("init", "--passphrase")
    for again in ["open sesami", "open sesamo", matching ? "open sesame" : "open sesamu"] {
      try command.expect("passphrase: ")
      try command.send("open sesame\n")
      try command.expect("again: ")
      try command.send(again + "\n")
    }
    #expect(try command.wait().status == (matching ? 0 : 2))
    guard matching else { return #expect(try runner.scratch.contents().isEmpty) }
    let slots = try runner.succeed("key", "ls", "--json", "--passphrase-file", "-", input: "open sesame")
      .jsonLines()
    #expect(slots.map { $0["kind"] as? String } == ["passphrase"])
  }

  @Test func theThirdTryOpensTheStore() throws {
    let command = try store(passphrase: "open sesame").startOnTerminal("ls")
    for typed in ["open sesami", "", "open sesame"] {
      try command.expect("Passphrase: ")
      try command.send(typed + "\n")
    }
    try command.wait().requireSuccess()
  }

  @Test(arguments: [("abc", true), ("ééééééééééé", true), ("twelve chars", false)])
  func aShortPassphraseIsTakenWithAWarning(passphrase: String, warns: Bool) throws {
    let outcome = try CommandRunner().succeed(
      "init", "--passphrase", "--passphrase-file", "-", "--json", input: passphrase)
    #expect(outcome.errors.contains("weak_passphrase") == warns)
  }

  @Test func changingTheSparePassphraseIsAskedAboutAndNamesTheOther() throws {
    let runner = try CommandRunner()
    let store = try SecureStore.create(
      at: runner.store, keyFile: runner.keyFile, slot: .passphrase(Secret("forgotten"), cost: .cheapest))
    let forgotten = try store.slots()[0].id
    let spare = try store.addSlot(.passphrase(Secret("spare"), cost: .cheapest)).id
    try store.close()
    let flags = [
      "--passphrase-file", try runner.write("spare", "spare"), "--new-passphrase-file",
      try runner.write("new", "new"),
    ]

    let command = try runner.launch(["secstore", "key", "passwd"] + flags, input: .terminal)
    try command.expect("secstore key passwd \(forgotten)")
    try command.expect("Replace the passphrase of slot \(spare)")
    try command.send("n\n")
    #expect(try command.wait().status == 2)

    try runner.run(["key", "passwd", forgotten] + flags).requireSuccess()
    #expect(try ["forgotten", "spare", "new"].map { try status(runner, given: $0) } == [4, 0, 0])
    #expect(
      try runner.run(["key", "passwd"] + flags).requireSuccess().errors.contains(
        "passphrase of slot \(spare)"))
  }
}
