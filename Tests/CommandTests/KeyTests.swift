import Foundation
import TestSupport
import Testing

@Suite struct KeyTests {
  private static let everyCommand = [
    "get k", "put k", "rm k", "erase k", "ls", "edit k", "status", "inspect k", "verify", "repair",
    "repair --rebuild-catalog", "repair --accept-rollback", "repair --drop k", "rotate", "key ls",
    "key add file",
    "key rm file", "key forget", "destroy",
  ]

  @Test(
    arguments: [
      ("rm keys/store.key", "key_missing"), ("truncate -s 11 keys/store.key", "key_damaged"),
      ("secstore init --store other --key-file other.key; cp other.key keys/store.key", "wrong_key"),
    ], [true, false])
  func aBadKeyHasItsOwnErrorAndChangesNoByte(fault: (script: String, code: String), isEmpty: Bool) throws {
    let runner = try CommandRunner.withStore()
    if !isEmpty { try runner.succeed("put", "k", input: "1") }
    try runner.script(fault.script).requireSuccess()
    let before = try runner.scratch.contents()
    for line in Self.everyCommand {
      let outcome = try runner.run(
        line.components(separatedBy: " ") + ["--json", "--yes"], input: Data("2".utf8))
      #expect(outcome.status == 4 && outcome.errorCode == fault.code, "\(line): \(outcome)")
    }
    #expect(try runner.run("init").status == 6)
    #expect(try runner.scratch.contents() == before)
  }

  @Test(arguments: [
    ("destroy --store absent", "store_not_found"),
    ("repair --accept-rollback --store absent", "store_not_found"),
    ("key rm tpm", "slot_not_found"), ("key rm file", "last_slot"), ("init --passphrase", "already_exists"),
    ("restore taken", "already_exists"), ("backup taken", "already_exists"),
  ])
  func whatCannotBeDoneIsRefusedBeforeAnyQuestion(line: String, code: String) throws {
    let runner = try CommandRunner.withStore()
    try runner.script("echo x > taken").requireSuccess()
    #expect(try runner.run(line.components(separatedBy: " ") + ["--json"]).errorCode == code)
  }

  @Test func withoutARetiredKeyThereIsNothingToConfirm() throws {
    #expect(try CommandRunner.withStore().succeed("key", "forget").errors.contains("no retired key"))
  }

  @Test func noOutputReplacesAnAnchorOrTheKeyOfAnotherStore() throws {
    let runner = try CommandRunner.withStore()
    try runner.succeed("init", "--store", "other", "--key-file", "keys/other.key")
    let names = try runner.scratch.contents().keys.filter { $0.hasSuffix(".anchor") || $0.hasSuffix(".key") }
    #expect(names.count == 4)
    for name in names {
      #expect(try runner.run("export", "-o", name, "--force", "--json").errorCode == "invalid_argument")
    }
    try runner.succeed("verify")
    try runner.succeed("verify", "--store", "other", "--key-file", "keys/other.key")
  }

  @Test func initSaysWhereTheKeyIsAndWhatThatMeans() throws {
    var runner = try CommandRunner()
    runner.environment["SECSTORE_DIR"] = nil
    runner.environment["SECSTORE_KEY_FILE"] = nil
    #expect(try runner.run("ls").status == 3)
    let notes = try runner.succeed("init").errors
    let status = try runner.succeed("status", "--json").json()
    let keyFile = runner.scratch[".config/secstore/keys/\(status["id"] ?? "").key"].path
    #expect(status["keyFile"] as? String == keyFile)
    #expect([keyFile, "lose", "home directory"].allSatisfy(notes.contains), "\(notes)")
    #expect(try runner.scratch.contents()[".local/share/secstore/default/store.json"] != nil)

    runner.environment["XDG_DATA_HOME"] = runner.scratch["data"].path
    try runner.succeed("init")
    #expect(try runner.scratch.contents()["data/secstore/default/store.json"] != nil)
  }

  @Test func initReplacesNeitherAStoreNorAKey() throws {
    let runner = try CommandRunner.withStore()
    let before = try runner.scratch.contents()
    #expect(try runner.run("init").status == 6)
    #expect(try runner.run("init", "--store", "second").status == 6)
    #expect(try runner.run("init", "--key-file", "second.key").status == 6)
    #expect(try runner.run("init", "--store", "third", "--key-file", "third/key").status == 2)
    #expect(try runner.scratch.contents() == before)
  }

  @Test(arguments: [true, false]) func ofSeveralInitsAtOnceExactlyOneWins(namesKeyFile: Bool) throws {
    for _ in 0..<4 {
      var runner = try CommandRunner()
      if !namesKeyFile { runner.environment["SECSTORE_KEY_FILE"] = nil }
      let commands = try (0..<4).map { _ in try runner.start("init") }
      #expect(try commands.map { try $0.wait().status }.sorted() == [0, 6, 6, 6])
      #expect(try runner.scratch.contents().keys.filter { $0.hasSuffix(".key") }.count == 1)
      try runner.succeed("put", "k", input: "1")
    }
  }

  @Test func statusCountsRecordsAndGenerations() throws {
    let runner = try CommandRunner.withStore()
    for key in ["a", "b"] { try runner.succeed("put", key, input: "[1,2]") }
    try runner.succeed("rotate")
    let status = try runner.succeed("status", "--json").json()
    #expect(
      Set(status.keys).isSuperset(of: [
        "id", "records", "bytes", "keyGeneration", "keyFile", "rotation", "rollbackProtection",
      ]))
    #expect(status["records"] as? Int == 2)
    #expect(status["keyGeneration"] as? Int == 2)
    #expect(status["rollbackProtection"] as? Bool == true)
  }

  @Test func inspectShowsTheSealButNoContent() throws {
    let runner = try CommandRunner.withStore()
    try runner.succeed("put", "k", input: "\"confidential\"")
    let report = try runner.succeed("inspect", "k", "--json").json()
    let file = try "store/" + #require(report["file"] as? String)
    let hex = try Data(contentsOf: runner.scratch[file]).map { String(format: "%02x", $0) }.joined()
    #expect(report["nonce"] as? String == String(hex.prefix(24)))
    #expect(report["tag"] as? String == String(hex.suffix(32)))
    #expect(try runner.succeed("inspect", file, "--json").json()["key"] as? String == "k")
    #expect(try !runner.succeed("inspect", "k").text.contains("confidential"))
    #expect(try runner.run("inspect", "absent").status == 3)
  }

  @Test func slotsAreAddedChangedAndRemoved() throws {
    let runner = try CommandRunner.withStore()
    try runner.write("first", "the first passphrase\n")
    try runner.write("second", "the second passphrase\n")
    #expect(try runner.run("key", "rm", "file", "--yes", "--json").errorCode == "last_slot")
    let added = try runner.succeed("key", "add", "passphrase", "--new-passphrase-file", "first")
    #expect(added.errors.contains("key rm file"))
    #expect(try runner.run("key", "rm", "file", "--json").errorCode == "not_confirmed")
    #expect(try runner.succeed("key", "rm", "file", "--yes").errors.contains("rotate"))
    try runner.succeed("key", "passwd", "--passphrase-file", "first", "--new-passphrase-file", "second")
    #expect(try runner.run("ls", "--passphrase-file", "first").status == 4)
    #expect(try runner.succeed("key", "ls", "--json", "--passphrase-file", "second").jsonLines().count == 1)
  }

  @Test func aMissingSlotIsNoticedBeforeANewPassphraseIsAskedFor() throws {
    let runner = try CommandRunner.withStore()
    let result = try runner.run("key", "passwd", "--json")
    #expect(result.status == 2 && result.errors.contains("slot_not_found"))
  }

  @Test func forgettingRetiredKeysMakesOldCopiesUnreadable() throws {
    let runner = try CommandRunner.withStore()
    try runner.script("echo 1 | secstore put k && cp -a store old && secstore rotate").requireSuccess()
    try runner.succeed("get", "k", "--store", "old", "--read-only")
    #expect(try runner.run("key", "forget", "--json").errorCode == "not_confirmed")
    try runner.succeed("key", "forget", "--yes")
    #expect(try runner.run("get", "k", "--store", "old", "--read-only").status == 4)
    try runner.succeed("get", "k")
  }

  @Test(arguments: ["key rm passphrase --yes", "key passwd --new-passphrase-file new"])
  func aSlotThatGoesDuringARotationLearnsNoLaterKey(removal: String) throws {
    let runner = try CommandRunner.withStore()
    try runner.write("new", "another passphrase")
    try runner.succeed("key", "add", "passphrase", "--new-passphrase-file", "-", input: "leaked")
    try runner.succeed("put", "k", input: "1")
    let file = try #require(runner.succeed("inspect", "k", "--json").json()["file"] as? String)
    // A missing file leaves the rotation unfinished.
    #expect(try runner.script(#"mv "store/$1" . && secstore rotate"#, file).status == 5)
    try runner.script(#"mv "$1" store && cp -p keys/store.key keys/old.key"#, file).requireSuccess()
    try runner.run(removal.components(separatedBy: " ")).requireSuccess()
    #expect(try runner.run("rotate", "--key-file", "keys/old.key", "--json").errorCode == "key_outdated")

    try runner.succeed("rotate")
    #expect(try runner.run("get", "k", "--key-file", "keys/old.key", "--json").errorCode == "key_outdated")
    try runner.succeed("key", "forget", "--yes")
    #expect(try runner.succeed("status", "--json").json()["rotation"] as? String == "idle")
    #expect(try runner.succeed("get", "k").text == "1")
    try runner.succeed("verify")
  }

  @Test(arguments: [
    "ls --state-dir store", "ls --state-dir link/state",
    "init --store new --key-file new.key --state-dir new/state",
    "init --store new --key-file directory/", "export -o directory/",
  ])
  func aPlaceThatCannotServeIsRefused(line: String) throws {
    let runner = try CommandRunner.withStore()
    let before = try runner.scratch.contents()
    #expect(
      try runner.script("ln -s store link; secstore \(line); status=$?; rm link; exit $status").status == 2)
    #expect(try runner.scratch.contents() == before)
  }

  @Test func relativePathsLeadWhereTheSystemWouldTakeThem() throws {
    let runner = try CommandRunner.withStore()
    try runner.script("mkdir -p a/b && ln -s a/b link && secstore export -o link/../out && test -f a/out")
      .requireSuccess()
    let above = try runner.script("cd a/b && secstore status --json --store ../../store").json()
    #expect(above["store"] as? String == runner.store.path)
    // From the root, this path would lead to the store.
    let removed = try runner.script(
      #"mkdir gone && cd gone && rmdir ../gone && secstore ls --store "${SECSTORE_DIR#/}""#)
    #expect(removed.status == 3, "\(removed)")
  }

  @Test func aKeyFileInAPipeIsNotCalledMissing() throws {
    let outcome = try CommandRunner.withStore().script("secstore ls --json --key-file <(cat keys/store.key)")
    #expect(outcome.errorCode == "key_unreadable")
  }

  @Test(arguments: ["keys", "store"]) func rotationThatCannotWriteFails(place: String) throws {
    let runner = try CommandRunner.withStore(unprivileged: true)
    try runner.succeed("put", "k", input: "1")
    let before = try runner.scratch.contents()
    let outcome = try runner.script(
      #"chmod -R a-w "$1"; secstore rotate; status=$?; chmod -R u+w "$1"; exit $status"#, place)
    #expect(outcome.status == 1, "\(outcome)")
    #expect(try runner.scratch.contents() == before)
  }

  @Test func aKeyThatOthersCanReadGetsAWarningAndOneTheyCanWriteIsRefused() throws {
    let runner = try CommandRunner.withStore()
    let readable = try runner.script("chmod 644 keys/store.key; secstore ls")
    #expect(readable.status == 0 && readable.errors.contains("warning") && readable.errors.contains("chmod"))
    #expect(try runner.script("chmod 666 keys/store.key; secstore ls").status == 4)
  }

  @Test(arguments: ["keys/store.key", "keys"]) func aKeyThatCannotBeReadIsNotCalledMissing(name: String)
    throws
  {
    let runner = try CommandRunner.withStore(unprivileged: true)
    let outcome = try runner.script(
      #"chmod 0 "$1"; secstore ls --json; status=$?; chmod 700 "$1"; exit $status"#, name)
    #expect(outcome.status == 4 && outcome.errorCode == "key_unreadable", "\(outcome)")
  }

  @Test func destroyRemovesTheStoreAndItsKey() throws {
    let runner = try CommandRunner.withStore()
    try runner.succeed("put", "k", input: "1")
    #expect(try runner.run("destroy", "--json").errorCode == "not_confirmed")
    try runner.succeed("get", "k")
    try runner.succeed("destroy", "--yes")
    #expect(try Array(runner.scratch.contents().keys) == [])
    #expect(try runner.run("get", "k").status == 3)
  }
}
