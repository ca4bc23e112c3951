import Foundation
import SecureStorage
import TestSupport
import Testing

@testable import secstore

@Suite struct AuditTests {
  let runner: CommandRunner

  init() throws { runner = try CommandRunner.withStore() }

  @Test func whoReadThisPatientIsOneCommand() throws {
    try runner.succeed("put", "Patient/1", input: "1")
    try runner.succeed("get", "Patient/1")
    let entries = try runner.succeed("audit", "--key", "Patient/1", "--type", "data_accessed", "--json")
      .jsonLines()
    #expect(entries.map { $0["keys"] as? [String] } == [["Patient/1"]])
    #expect(
      entries.first?.keys.sorted() == [
        "actor", "details", "deviceId", "eventType", "flagged", "id", "keys", "sequence", "timestamp",
        "userId",
      ])
    #expect(
      try runner.succeed("audit", "--prefix", "Patient/").lines.map { $0.hasSuffix("Patient/1") } == [
        true, true,
      ])
    #expect(try runner.succeed("audit", "--flagged", "--format", "csv").lines.count == 1)
    #expect(try runner.succeed("audit", "--type", "audit_read").lines.count == 2)
  }

  @Test func onlyMatchingLeavesOtherPeoplesKeysOut() throws {
    let table = try runner.write("in.csv", "id\nPatient/1\nPatient/10\nVisit/2\n")
    try runner.succeed("import", table, "--key", "{id}")
    func keys(_ flags: String...) throws -> [[String]?] {
      try runner.run(["audit", "--json"] + flags).requireSuccess().jsonLines().map { $0["keys"] as? [String] }
    }
    #expect(try keys("--key", "Patient/1") == [["Patient/1", "Patient/10", "Visit/2"]])
    #expect(try keys("--key", "Patient/1", "--only-matching") == [["Patient/1"]])
    #expect(try keys("--prefix", "Patient/", "--only-matching") == [["Patient/1", "Patient/10"]])
    for format in [["--format", "csv"], ["--format", "jsonl"], []] {
      let text = try runner.run(["audit", "--key", "Visit/2", "--only-matching"] + format).text
      #expect(text.contains("Visit/2") && !text.contains("Patient") && !text.contains("more"), "\(format)")
    }
    #expect(try runner.run("audit", "--only-matching").status == 2)
  }

  @Test func anUnknownTypeGetsANoteWithTheNearestOne() throws {
    try fill(count: 1, at: 1_500_000_000)
    let slip = try runner.succeed("audit", "--type", "data_erase")
    #expect(slip.text == "" && slip.errors.contains("Did you mean data_erased?"))
    #expect(try runner.succeed("audit", "--type", "vist", "--format", "csv").errors.contains("mean visit?"))
    #expect(try runner.succeed("audit", "--type", "zzz", "--json").errorCode == "unknown_event_type")
    #expect(try runner.succeed("audit", "--type", "data_erased").errors == "")
    #expect(try runner.succeed("audit", "--type", "visit", "--since", "2999-01-01").errors == "")
  }

  @Test func everyDeclaredEventTypeIsListedAsBuiltIn() throws {
    let declarations = try runner.script(
      #"find "$1" -name '*.swift' | xargs sed -n '/^[a-z ]* AuditEventType\b/,/^}/s/.* let .* = "\(.*\)"$/\1/p'"#,
      Samples.repository.appending(path: "Sources").path)
    let listed = AuditEventType.builtIn.map(\.rawValue)
    #expect(Set(declarations.lines).symmetricDifference(listed) == [], "Update AuditEventType.builtIn.")
  }

  @Test func aUserIsFoundByEmailAndByIDAfterAnErasure() throws {
    let runner = try CommandRunner.withAda()
    let entries = try runner.succeed("audit", "--user", "ADA@example.org", "--json").jsonLines()
    #expect(entries.map { $0["eventType"] as? String } == ["account_created"])
    let id = try #require(entries.first?["userId"] as? String)
    try runner.succeed("user", "erase", id, "--yes")
    #expect(try runner.succeed("audit", "--user", id).lines.count > 1)
    #expect(try runner.run("audit", "--user", "ada@example.org").status == 3)
  }

  @Test func timesAreReadAsPeopleWriteThem() throws {
    try fill(count: 1, at: 1_772_375_405.25)  // 2026-03-01T14:30:05.250Z
    for time in [
      "2026-03-01", "2026-03-01 14:30", "2026-03-01T15:30:05+01:00", "2026-03-01t09:30:05.250123-0500",
    ] {
      #expect(try runner.succeed("audit", "--since", time, "--until", time).lines.count == 1, "\(time)")
    }
    #expect(try runner.succeed("audit", "--until", "2026-03-01T14:30:05.249Z", "--type", "visit").lines == [])
    for time in ["2026-02-30", "2026-00-01", "01/03/2026", "2026-03-01T25:00", "2026-03-01x", ""] {
      #expect(try runner.run("audit", "--since", time).status == 2, "\(time)")
    }
  }

  @Test func pruningNeedsAPlaceAndLeavesAChainThatVerifies() throws {
    try fill(count: 1200, at: 1_500_000_000)
    let archive = runner.scratch["old.jsonl"].path
    #expect(try runner.run("audit", "prune", "--before", "2999-01-01", "--yes").status == 2)
    #expect(try runner.run("audit", "prune", "--before", "2999-01-01", "--discard").status == 2)
    #expect(try runner.succeed("audit", "verify").lines == [])
    try runner.succeed("audit", "prune", "--before", "2999-01-01", "--archive", archive, "--yes")
    let gaps = try runner.succeed("audit", "verify", "--json").json()["gaps"] as? [[String: Any]]
    #expect(gaps?.map { $0["cause"] as? String } == ["pruned"])
    #expect(FileManager.default.fileExists(atPath: archive))
    try runner.succeed("verify")
  }

  @Test func pruningNamesAnEntryFromTheFutureAndGoesPastIt() throws {
    try fill(count: 1, at: 32_503_680_000)  // 3000-01-01
    try fill(count: 1200, at: 1_500_000_000)
    let outcome = try runner.succeed("audit", "prune", "--before", "2999-01-01", "--discard", "--yes")
    #expect(outcome.errors.contains("Audit entry 2 is dated 3000-01-01"))
    #expect(try runner.succeed("audit", "--type", "visit").lines.count < 600)
    try runner.succeed("verify")
  }

  @Test func aDeletedBatchFailsUntilItsLossIsAccepted() throws {
    let batch = try #require(
      try FileManager.default.contentsOfDirectory(atPath: runner.store.path).first { $0.hasSuffix(".enc") })
    try FileManager.default.removeItem(at: runner.store.appending(path: batch))
    #expect(try runner.run("audit", "verify").status == 5)
    try runner.succeed("repair", "--rebuild-catalog", "--yes")
    #expect(try runner.run("audit", "verify").status == 5)
    #expect(try runner.run("verify").status == 5)
    try runner.succeed("audit", "accept-gaps", "--yes")
    try runner.succeed("verify")
    #expect(try runner.succeed("audit", "verify").text.hasPrefix("gap: entries 1 to 1 are lost"))
  }

  private func fill(count: Int, at time: Double) throws {
    let options = StoreOptions(clock: ManualClock(now: Date(timeIntervalSince1970: time)))
    let store = try SecureStore.open(at: runner.store, keyFile: runner.keyFile, options: options)
    try store.transaction { for _ in 0..<count { try $0.log(AuditEvent("visit")) } }
    try store.close()
  }
}
