import Foundation
import TestSupport
import Testing

/// The current binary and release 1's must each work with what the other wrote. Every test runs both ways.
@Suite(.enabled(if: ReleaseOne.isAvailable, "\(ReleaseOne.absence)"))
struct ReleaseOneTests {
  enum Version: CaseIterable {
    case releaseOne, current

    var other: Version { self == .current ? .releaseOne : .current }

    func running(in home: CommandRunner) throws -> CommandRunner {
      self == .current ? home : try home.releaseOne()
    }
  }

  static let ada = "ada@example.org"
  static let exactDocument = #" [9007199254740993, 1.10, "Zoë"] "#
  static let largeDocument = "\"" + String(repeating: "x", count: 300_000) + "\""

  /// Both versions on one new store, which the first has made.
  func sharedStore(madeBy version: Version) throws -> (maker: CommandRunner, other: CommandRunner) {
    let home = try CommandRunner()
    try version.running(in: home).succeed("init")
    return try (version.running(in: home), version.other.running(in: home))
  }

  /// Enough records for a catalog of several pages, two indexes, and an account with a record.
  func fill(_ runner: CommandRunner) throws {
    try runner.succeed("index", "add", "by-city", "--prefix", "p/", "--field", "city")
    try runner.succeed("index", "add", "by-id", "--prefix", "p/", "--field", "id", "--unique")
    let lines = (0..<200).map { #"{"id":\#($0),"city":"c\#($0 % 10)"}"# }
    try runner.succeed("import", "--key", "p/{id}", input: lines.joined(separator: "\n"))
    try runner.succeed("put", "café", input: Self.exactDocument)
    try runner.succeed("put", "large", input: Self.largeDocument)
    try runner.succeed(
      "user", "add", Self.ada, "--name", "Ada", "--password-file", "-", input: "Correct-horse-1")
    try runner.succeed("put", "note", "--user", Self.ada, input: #""hers""#)
  }

  func expectFilled(_ runner: CommandRunner) throws {
    #expect(try runner.succeed("ls").lines.count == 202)
    #expect(try runner.succeed("get", "café").text == Self.exactDocument)
    #expect(try runner.succeed("get", "large").text == Self.largeDocument)
    #expect(try runner.succeed("find", "p/", "--where", "city=c3", "--count").lines == ["20"])
    #expect(
      try runner.succeed("find", "p/", "--where", "city=c3", "--explain").description.contains("by-city"))
    #expect(try runner.run("put", "p/twin", input: #"{"id":7}"#).status == 6)
    try runner.succeed("login", Self.ada, "--password-file", "-", input: "Correct-horse-1")
    #expect(try runner.succeed("get", "note", "--me").text == #""hers""#)
  }

  func expectIntact(_ runners: CommandRunner...) throws {
    for runner in runners {
      #expect(try runner.succeed("verify", "--json").json()["strays"] as? [String] == [])
      try runner.succeed("audit", "verify")
    }
  }

  @Test(arguments: Version.allCases) func eachReadsAndChangesTheOthersStore(first: Version) throws {
    let (maker, other) = try sharedStore(madeBy: first)
    try fill(maker)
    try expectFilled(other)
    #expect(try maker.succeed("get", "note", "--me").text == #""hers""#, "The other's session is not live.")

    let revision = try #require(maker.succeed("inspect", "p/3", "--json").json()["revision"] as? Int)
    try other.succeed("put", "p/3", "--if-revision", "\(revision)", input: #"{"id":3,"city":"moved"}"#)
    try other.succeed("rm", "p/13")
    #expect(try maker.run("put", "p/3", "--if-revision", "\(revision)", input: "1").status == 6)
    #expect(try maker.succeed("find", "p/", "--where", "city=c3", "--count").lines == ["18"])
    #expect(try maker.succeed("find", "p/", "--where", "city=moved", "--count").lines == ["1"])
    for listing in [
      ["export"], ["ls", "--json"], ["audit", "--json", "--type", "data_deleted", "--key", "p/13"],
    ] {
      let (made, read) = try (maker.run(listing + ["--read-only"]), other.run(listing + ["--read-only"]))
      #expect(made.status == 0 && !made.lines.isEmpty && made.lines.count == read.lines.count, "\(listing)")
      // A later release may add fields, but changes none.
      let (old, new) = first == .releaseOne ? (made, read) : (read, made)
      for (oldRow, newRow) in try zip(old.jsonLines(), new.jsonLines()) {
        let texts = try [oldRow, newRow.filter { oldRow[$0.key] != nil }].map {
          try String(
            decoding: JSONSerialization.data(withJSONObject: $0, options: .sortedKeys), as: UTF8.self)
        }
        #expect(texts[0] == texts[1])
      }
    }
    try expectIntact(maker, other)
  }

  @Test(arguments: Version.allCases) func eachGoesOnAfterTheOthersRotationAndRebuild(first: Version) throws {
    let (maker, other) = try sharedStore(madeBy: first)
    try fill(maker)
    try other.succeed("rotate")
    try maker.succeed("key", "forget", "--yes")
    #expect(try maker.succeed("status", "--json").json()["keyGeneration"] as? Int == 2)
    try expectIntact(maker)
    try maker.succeed("repair", "--rebuild-catalog", "--yes")
    try expectFilled(other)
    try other.succeed("verify")
  }

  @Test(arguments: Version.allCases) func eachOpensTheOthersPassphraseSlot(first: Version) throws {
    let (maker, other) = try sharedStore(madeBy: first)
    try maker.write("passphrase", "eine lange Paßphrase für später")
    try maker.succeed("key", "add", "passphrase", "--new-passphrase-file", "passphrase")
    try maker.succeed("key", "rm", "file", "--yes", "--passphrase-file", "passphrase")
    #expect(try other.run("ls").status == 4)
    try other.succeed("verify", "--passphrase-file", "passphrase")
  }

  @Test(arguments: Version.allCases) func eachGoesOnAfterTheOthersErasureAndPruning(first: Version) throws {
    let (maker, other) = try sharedStore(madeBy: first)
    try fill(maker)
    let file = try #require(maker.succeed("ls", "café", "--json").json()["file"] as? String)
    try other.succeed("erase", "café", "p/3", "--yes")
    try other.succeed("user", "erase", Self.ada, "--yes")
    #expect(try maker.scratch.contents(of: "store")[file] == nil)
    #expect(try maker.run("get", "café").status == 3 && maker.run("user", "show", Self.ada).status == 3)
    #expect(try maker.succeed("find", "p/", "--where", "city=c3", "--count").lines == ["19"])
    #expect(try maker.succeed("audit", "--type", "data_erased", "--key", "café", "--json").lines.count == 1)
    try maker.succeed("put", "café", input: "2")
    try maker.succeed("audit", "prune", "--before", "2999-01-01", "--discard", "--yes")
    #expect(try other.succeed("get", "café").text == "2")
    try expectIntact(maker, other)
  }

  @Test(arguments: Version.allCases) func eachRestoresTheOthersBackup(first: Version) throws {
    let age = try AgeTool()
    let (maker, _) = try sharedStore(madeBy: first)
    try fill(maker)
    try maker.succeed("erase", "p/199", "--yes")
    try maker.succeed("put", "p/199", input: #"{"id":199}"#)
    let logged = try maker.succeed("audit", "--json", "--read-only").jsonLines().map { $0["id"] as? String }
    try maker.succeed("backup", "all.age", "--recipient", age.recipient)
    try maker.succeed("user", "export", Self.ada, "-o", "ada.age", "--recipient", age.recipient)

    let home = try CommandRunner()
    let restorer = try first.other.running(in: home)
    try restorer.succeed("restore", maker.scratch["all.age"].path, "--identity", age.identityFile.path)
    let restored = try restorer.succeed("audit", "--json").jsonLines().map { $0["id"] as? String }
    #expect(!logged.isEmpty && restored.starts(with: logged))
    try expectFilled(restorer)
    try expectIntact(restorer, first.running(in: home))

    let hers = try first.other.running(in: CommandRunner())
    try hers.succeed("restore", maker.scratch["ada.age"].path, "--identity", age.identityFile.path)
    #expect(try hers.succeed("get", "note", "--user", Self.ada).text == #""hers""#)
  }

  @Test(arguments: Version.allCases) func eachSyncsWithTheOther(first: Version) throws {
    let remote = try Scratch()
    let (laptop, laptopSwapped) = try sharedStore(madeBy: first)
    let (phone, phoneSwapped) = try sharedStore(madeBy: first.other)
    func sync(_ runners: CommandRunner...) throws { for runner in runners { try runner.succeed("sync") } }
    for (device, peer) in [(laptop, phone), (phone, laptop)] {
      try device.succeed("sync", "add", "home", remote.url.path)
      try device.succeed("sync", "trust", "home", #require(peer.succeed("sync", "id").lines.first))
    }
    try fill(laptop)
    try sync(laptop, phone)
    #expect(try phone.succeed("export").output == laptop.succeed("export").output)
    try phone.succeed("login", Self.ada, "--password-file", "-", input: "Correct-horse-1")
    #expect(try phone.succeed("get", "note", "--me").text == #""hers""#)

    try laptop.succeed("put", "café", input: "1")
    try phone.succeed("put", "café", input: "2")
    try phone.succeed("rm", "large")
    try sync(phone, laptop, phone)
    for device in [laptop, phone] {
      #expect(try device.succeed("sync", "conflicts", "--json").lines.count == 1)
    }
    #expect(try laptop.succeed("audit", "--type", "login_success", "--json").lines.count == 1)

    // Each device changes its version, and goes on from the sync state that the other version left.
    try laptopSwapped.succeed("sync", "resolve", "café", "--keep", "current")
    try laptopSwapped.succeed("erase", "p/3", "--yes")
    try laptopSwapped.succeed("user", "erase", Self.ada, "--yes")
    try sync(laptopSwapped, phoneSwapped, laptopSwapped)
    #expect(
      try phone.succeed("sync", "conflicts").text == "" && phone.succeed("user", "ls", "--json").text == "")
    #expect(try phone.run("get", "p/3").status == 3 && laptop.run("get", "large").status == 3)
    #expect(try phone.succeed("export").output == laptop.succeed("export").output)
    try expectIntact(laptop, phone)
  }

  @Test(arguments: Version.allCases) func eachRecoversFromTheOthersKilledWriter(first: Version) throws {
    let (victim, survivor) = try sharedStore(madeBy: first)
    try victim.succeed("index", "add", "by-n", "--field", "n")
    let shell = try victim.start("shell")
    try victim.write("document", #"{"n":0}"#)
    try shell.send("put a document\nput b document\nls\n")
    try shell.expect("b\n")
    shell.signal(SIGKILL)
    try shell.wait()
    #expect(try survivor.succeed("ls").lines == ["a", "b"])

    // A transaction of both records is killed at each of its writes in turn, until one gets through.
    var stored = 0
    for call in 1...100 {
      var killed = victim
      killed.wrapper = ["strace", "-o", "/dev/null", "-e", "inject=pwrite64:signal=KILL:when=\(call)"]
      let lines = ["a", "b"].map { #"{"key":"\#($0)","value":{"n":\#(call)}}"# }
      let status = try killed.run("import", "--replace", input: lines.joined(separator: "\n")).status
      let found = try #require(survivor.succeed("get", "a").json()["n"] as? Int)
      #expect(found == call || (found == stored && status == 128 + SIGKILL))
      #expect(try survivor.succeed("find", "--where", "n=\(found)", "--count").lines == ["2"])
      stored = found
      if status == 0 { break }
    }
    #expect((3..<100).contains(stored), "The writer was never killed, or never finished.")
    try expectIntact(survivor, victim)
  }

  @Test(arguments: Version.allCases) func eachKeepsAStoreOpenWhileTheOtherChangesIt(first: Version) throws {
    let (holder, other) = try sharedStore(madeBy: first)
    try holder.write("document", "1")
    let shell = try holder.start("shell")
    try shell.send("put held document\nls\n")
    try shell.expect("held\n")
    #expect(try other.succeed("get", "held").text == "1")

    try fill(other)
    try other.succeed("erase", "held", "--yes")
    try other.succeed("rotate")
    try shell.send("get café\nput later document\nls later\n")
    try shell.expect(Self.exactDocument)
    try shell.expect("later\n")
    #expect(try other.succeed("inspect", "later", "--json").json()["keyGeneration"] as? Int == 2)
    try shell.send("verify\nget held\n")
    shell.closeInput()
    #expect(try shell.wait().status == 3)
    try expectIntact(holder, other)
  }

  @Test func bothWriteAtOnceAndNoCommitIsLost() throws {
    let (old, new) = try sharedStore(madeBy: .releaseOne)
    try old.write("document", "1")
    let shells = try [old.start("shell"), new.start("shell")]
    for shell in shells {
      try shell.send("put ready document\nls\n")
      try shell.expect("ready\n")
    }
    for round in 0..<60 {
      for (number, shell) in shells.enumerated() {
        try shell.send("put k/\(round)/\(number) document --json\n")
      }
    }
    for shell in shells { shell.closeInput() }
    let commits = try shells.flatMap { try $0.wait().requireSuccess().lines.dropFirst() }
    let revisions = commits.compactMap { $0.firstMatch(of: #/"revision":(\d+)/#)?.1 }
    #expect(Set(revisions).count == 120)
    for runner in [old, new] { #expect(try runner.succeed("ls", "k/").lines.count == 120) }
    try expectIntact(old, new)
  }
}
