import Foundation
import SecureStorage
import TestSupport
import Testing

struct ErasingTests {
  private static let email = "ada@example.org"

  private func storeWithUser() throws -> CommandRunner {
    let secstore = try CommandRunner.withStore()
    let password = try secstore.write("password", "Analytical-Engine-1843")
    try secstore.succeed("user", "add", Self.email, "--name", "Ada", "--password-file", password)
    return secstore
  }

  @Test(arguments: [["erase", "k", "--user", email], ["user", "erase", email]])
  func anErasureThatAReaderHoldsUpSaysSoAndCanBeRepeated(erasure: [String]) throws {
    let secstore = try storeWithUser()
    try secstore.succeed("put", "k", "--user", Self.email, input: "1")
    let name =
      try secstore.succeed("ls", "--json", "--user", Self.email).jsonLines().first?["file"] as? String
    let file = secstore.store.appending(path: try #require(name)).path
    let app = try SecureStore.open(at: secstore.store, keyFile: secstore.keyFile)

    let first = try app.snapshot { _ in try secstore.run(erasure + ["--yes", "--wait", "0"]) }
    #expect(first.status == 7 && first.errors.contains("The erasure is committed"), "\(first)")
    #expect(FileManager.default.fileExists(atPath: file))
    try secstore.run(erasure + ["--yes"]).requireSuccess()
    #expect(!FileManager.default.fileExists(atPath: file))
    #expect(try secstore.run(erasure + ["--yes"]).status == 3)
    try app.close()
  }

  @Test(
    arguments: [
      ("date < 2019-12-30", ["old"], ["blank", "local"]), ("date < 2019-12", ["old"], ["blank", "local"]),
      ("not date >= 2019-12-30", ["none", "old"], ["blank", "local"]),
      ("date < 2019-12-30 or n = 1", ["blank", "old"], ["local"]),
      ("date < 30/12/2019", [], ["blank", "local", "new", "old"]),
      (#"date < "2019-12-30""#, ["old"], ["blank", "local"]),
      (#"date < "2019""#, ["old"], ["blank", "local"]),
      ("not date >= 2019", ["none", "old"], ["blank", "local"]), ("date < 2019", ["old"], []),
      ("not date >= 5", ["none"], ["blank", "local", "new", "old"]), ("n > 0", ["blank"], []),
      (#"date < "2""#, ["blank", "local"], []),
    ] as [(String, [String], [String])])
  func aRangeErasesNothingByByteOrderUnasked(filter: String, erased: [String], unsure: [String]) throws {
    let secstore = try CommandRunner.withStore()
    let table = "id,date,n\nold,2010-01-14,0\nnew,2026-03-14,0\nblank,,1\nlocal,14/03/2026,0\n"
    try secstore.succeed("import", try secstore.write("visits.csv", table), "--key", "{id}")
    try secstore.succeed("put", "none", input: "{}")
    let outcome = try secstore.succeed("erase", "--filter", filter, "--yes", "--json", "--receipt", "receipt")
    #expect(try outcome.json()["unsure"] as? [String] == unsure)
    #expect(outcome.errors.contains("only as text") == !unsure.isEmpty)
    #expect(
      try String(contentsOf: secstore.scratch["receipt"], encoding: .utf8).contains("unsure") == !unsure
        .isEmpty)
    #expect(
      try secstore.succeed("ls").lines
        == ["blank", "local", "new", "none", "old"].filter { !erased.contains($0) })
  }

  @Test func aCorrectedValueEndsTheWarningOfByteOrder() throws {
    let secstore = try CommandRunner.withStore()
    try secstore.succeed("history", "keep", "v/", "--days", "90")
    for key in ["v/corrected", "v/deleted"] { try secstore.succeed("put", key, input: #"{"date":""}"#) }
    try secstore.succeed("put", "v/corrected", input: #"{"date":"2026-03-14"}"#)
    try secstore.succeed("rm", "v/deleted")
    let plan = try secstore.succeed("erase", "--filter", "date < 2019-12-30", "--dry-run", "--json").json()
    #expect(plan["unsure"] as? [String] == ["v/deleted"])
    #expect(plan["keys"] as? [String] == [])
  }

  @Test(arguments: [1, 3, 6]) func aSignalAfterTheCommitDoesNotCostTheReceipt(fsync: Int) throws {
    let secstore = try CommandRunner.withStore()
    try secstore.succeed("put", "k", input: "1")
    let outcome = try secstore.injecting("fdatasync:signal=SIGTERM:when=\(fsync)")
      .run("erase", "k", "--yes", "--receipt", "receipt")
    #expect(!outcome.errors.contains("Run it again"), "\(outcome)")
    #expect(try secstore.succeed("ls").lines == [])
    #expect(try String(contentsOf: secstore.scratch["receipt"], encoding: .utf8).contains(#""keys":["k"]"#))
  }

  @Test func aHoldWarnsOfSpacesAroundAKey() throws {
    let secstore = try CommandRunner.withStore()
    let outcome = try secstore.succeed("hold", "add", "case", "--keys-from", "-", input: "a\nb \n")
    #expect(outcome.errors.contains(#"part of them: "b "."#), "\(outcome)")
  }

  @Test func aWriteThatWaitedForItsInputDoesNotBringAnErasedUserBack() throws {
    let secstore = try storeWithUser()
    let put = try secstore.start("put", "k", "--user", Self.email)
    try put.send("[1")
    try put.waitUntilInputIsRead()
    try secstore.succeed("user", "erase", Self.email, "--yes")
    try put.send("]")
    put.closeInput()
    #expect(try put.wait().status == 3)
    #expect(try secstore.succeed("status", "--json").json()["records"] as? Int == 0)
  }
}
