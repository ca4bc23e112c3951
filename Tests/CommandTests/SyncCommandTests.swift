import Foundation
import SecureStorage
import TestSupport
import Testing

@Suite struct SyncCommandTests {
  let scratch: Scratch
  var folder: String { scratch["remote"].path }

  init() throws { scratch = try Scratch() }

  func identity(of runner: CommandRunner) throws -> String {
    try #require(runner.succeed("sync", "id").lines.first)
  }

  /// Two new stores that trust each other in a share called `home`.
  func pair(on remote: String, environment: [String: String] = [:], flags: [String] = []) throws -> (
    CommandRunner, CommandRunner
  ) {
    var runners = [try CommandRunner.withStore(), try CommandRunner.withStore()]
    for index in 0..<2 {
      runners[index].environment.merge(environment) { $1 }
      try runners[index].run(["sync", "add", "home", remote] + flags).requireSuccess()
      try runners[index].succeed("sync", "trust", "home", identity(of: runners[1 - index]))
    }
    return (runners[0], runners[1])
  }

  func sync(_ runners: CommandRunner...) throws { for runner in runners { try runner.succeed("sync") } }

  func files() throws -> [String] { try FileManager.default.contentsOfDirectory(atPath: folder).sorted() }

  @Test func twoParentsShareAProfileAndResolveAConflict() throws {
    let (mother, father) = try pair(on: folder, flags: ["--prefix", "child.profile.42"])
    try mother.succeed("put", "child.profile.42", input: #"{"age":4}"#)
    try mother.succeed("put", "diary", input: "1")
    #expect(try mother.succeed("sync", "home").errors.contains("sent 1 change"))
    #expect(try father.succeed("sync", "--json").json()["received"] as? Int == 1)
    #expect(try father.succeed("ls").lines == ["child.profile.42"])

    try mother.succeed("put", "child.profile.42", input: "{\n\"age\": 5\n}")
    try father.succeed("put", "child.profile.42", input: "{\"age\":6,\"note\":\"\u{9B}\"}")
    #expect(try mother.succeed("sync", "status", "--json").json()["pending"] as? Int == 1)
    try sync(mother, father)
    #expect(try mother.succeed("sync").errors.contains("1 conflict to resolve"))
    let listing = try father.succeed("sync", "conflicts").text
    #expect(listing.contains(#"{"age":5}"#) && listing.contains("current") && !listing.contains("\u{9B}"))
    let versions = try #require(
      mother.succeed("sync", "conflicts", "--json").json()["versions"] as? [[String: Any]])
    let (loser, age) = (
      try #require(versions[1]["version"] as? String), (versions[1]["value"] as? [String: Any])?["age"]
    )

    let recipient = try mother.script("age-keygen 2>/dev/null | age-keygen -y").requireSuccess().lines[0]
    func backupWarns() throws -> Bool {
      try mother.succeed("backup", "out", "--force", "--recipient", recipient).errors.contains(
        "lost a sync conflict")
    }
    #expect(try backupWarns())
    #expect(try mother.run("sync", "resolve", "child.profile.42", "--keep", "none").status == 3)
    try mother.succeed("sync", "resolve", "child.profile.42", "--keep", loser)
    try sync(mother, father)
    #expect(try father.succeed("get", "child.profile.42").json()["age"] as? Int == #require(age as? Int))
    #expect(try father.succeed("sync", "conflicts").text == "" && !backupWarns())
    #expect(
      try father.succeed("--read-only", "sync", "status").text.contains("the records under child.profile.42"))
  }

  @Test func accountsTheCentralLogAndErasuresTravel() throws {
    let (first, second) = try pair(on: folder)
    for runner in [first, second] { try runner.write("password", "Correct-horse-1") }
    try first.succeed("user", "add", "ada@example.org", "--name", "Ada", "--password-file", "password")
    try first.succeed("put", "note", "--user", "ada@example.org", input: "1")
    try sync(first, second)
    try second.succeed("login", "ada@example.org", "--password-file", "password")
    #expect(try second.succeed("get", "note", "--me").text == "1")
    try sync(second, first)
    #expect(try first.succeed("audit", "--type", "login_success", "--json").lines.count == 1)
    #expect(try first.run("whoami").status == 8)

    #expect(try first.run("erase", "note", "--user", "ada@example.org").errors.contains("syncs: home"))
    #expect(try first.succeed("user", "erase", "ada@example.org", "--yes").errors.contains("syncs: home"))
    try sync(first, second)
    #expect(try second.run("whoami").status == 8 && second.succeed("user", "ls", "--json").text == "")
    #expect(try files().count == 2)
    for check in [["verify"], ["audit", "verify"]] { try second.run(check).requireSuccess() }
  }

  @Test func entriesOfOtherDevicesAreArchivedAndPrunedAndDoNotComeBack() throws {
    let (first, second) = try pair(on: folder)
    let store = try SecureStore.open(at: first.store, keyFile: first.keyFile)
    try store.transaction { for _ in 0..<1500 { try $0.log(AuditEvent("visit")) } }
    try store.close()
    try sync(first, second)
    func visits() throws -> Int { try second.succeed("audit", "--type", "visit").lines.count }
    let prune = ["audit", "prune", "--archive", "old", "--yes", "--json", "--before"]
    #expect(try second.run(prune + ["2001-01-01"]).json()["prunedReceived"] as? Int == 0 && visits() == 1500)

    let count = try second.run(prune + ["2999-01-01"]).json()["prunedReceived"] as? Int
    let archive = try second.script("cat old").jsonLines()
    let id = try #require(first.succeed("sync", "id", "--json").json()["id"] as? String)
    #expect(archive.allSatisfy { $0["device"] as? String == id })
    let entries = archive.flatMap { $0["entries"] as? [[String: Any]] ?? [] }
    let left = 1500 - entries.count { $0["eventType"] as? String == "visit" }
    #expect(try count == entries.count && left < 700 && visits() == left)
    #expect(try second.succeed("audit", "--type", "audit_pruned").text.contains("device=\(id)"))

    try first.succeed("sync", "--snapshot")
    try sync(second)
    #expect(try visits() == left)
    try second.succeed("verify")
  }

  @Test func exitStatusesTellFailuresFromNotices() throws {
    let alone = try CommandRunner.withStore()
    #expect(try alone.succeed("sync").errors.contains("no share"))
    #expect(try alone.run("sync", "home").status == 3)
    try alone.succeed("sync", "add", "home", "relative")
    #expect(try alone.succeed("sync").errors.contains("trusts no device"))
    #expect(try alone.run("sync", "add", "home", folder).status == 6)
    #expect(try alone.run("sync", "add", "ada", folder, "--user", "ada@example.org").status == 3)
    #expect(try alone.run("sync", "trust", "home", "secstore1").status == 2)
    #expect(try alone.run("--read-only", "sync").status == 2)
    try FileManager.default.removeItem(at: alone.scratch["relative"])
    #expect(try alone.run("sync", "--json").errorCode == "remote_unavailable")
    try alone.succeed("sync", "move", "home", folder)
    try alone.succeed("sync")
    try alone.succeed("sync", "rm", "home", "--yes")
    #expect(try alone.succeed("sync", "status").text == "")

    let (first, second) = try pair(on: folder)
    try first.succeed("sync")
    let file = scratch["remote"].appending(path: try #require(files().first))
    let sound = try Data(contentsOf: file)
    try sound.dropLast().write(to: file)
    #expect(try second.succeed("sync").errors.contains("has not fully arrived"))
    try (sound.dropLast() + [sound[sound.count - 1] ^ 1]).write(to: file)
    let refusal = try second.run("sync", "--json")
    #expect(refusal.status == 5 && refusal.errorCode == "change_set_refused")
  }

  @Test func aRefusalDecidesTheExitStatusWhateverFailsLater() throws {
    let (first, second) = try pair(on: folder)
    try sync(first)
    try Data(count: 5000).write(to: scratch["remote"].appending(path: try #require(files().first)))
    let failedUpload = try second.injecting("?renameat,renameat2:error=EIO", at: folder).run("sync")
    #expect(failedUpload.status == 5, "\(failedUpload)")
    #expect(failedUpload.errors.contains("forged") && failedUpload.errors.contains("Input/output error"))

    try second.succeed("sync", "add", "stick", "stick")
    try FileManager.default.removeItem(at: second.scratch["stick"])
    let failedShare = try second.run("sync", "--json")
    #expect(failedShare.status == 5 && failedShare.errorCode == "change_set_refused")
    #expect(failedShare.errors.contains("remote_unavailable"))
  }

  @Test func aFailedUploadSaysWhatWasReceivedBeforeIt() throws {
    let (first, second) = try pair(on: folder)
    try first.succeed("put", "k", input: "1")
    try sync(first)
    let outcome = try second.injecting("?renameat,renameat2:error=EIO", at: folder).run("sync")
    #expect(outcome.status == 1 && outcome.errors.contains("Changes received and saved: 1."))
    #expect(try second.succeed("get", "k").text == "1")
  }

  @Test func aFolderThatCannotBeSyncedWillDo() throws {
    let (first, _) = try pair(on: folder)
    let share = first.injecting("fsync:error=EINVAL", at: folder)
    for _ in 0..<2 {
      #expect(try share.succeed("sync", "--snapshot").errors.contains("warning: Older") == false)
    }
    #expect(try share.wasFaultInjected && files().count == 1)
    #expect(try first.injecting("fsync:error=EIO", at: folder).run("sync", "--snapshot").status == 1)
    try share.succeed("sync", "move", "home", folder + "/new")
    #expect(try share.wasFaultInjected)
  }

  @Test func aDeviceIsRevokedByItsShortIdAndComesBackWithANewIdentity() throws {
    let (first, second) = try pair(on: folder)
    let old = try identity(of: second)
    try first.succeed("sync", "add", "work", folder, "--prefix", "work.")
    try first.succeed("sync", "trust", "work", old)
    let id = try #require(second.succeed("sync", "id", "--json").json()["id"] as? String)
    #expect(try first.succeed("sync", "revoke", "home", id).errors.contains("The share work still trusts it"))
    #expect(try first.run("sync", "trust", "home", old).status == 6)
    #expect(try second.run("sync", "id", "--new").status == 2 && identity(of: second) == old)
    try first.succeed("sync", "trust", "home", second.succeed("sync", "id", "--new", "--yes").text)
    try second.succeed("put", "k", input: "1")
    try sync(second, first)
    #expect(try first.succeed("get", "k").text == "1")
  }

  @Test(.enabled(if: PrivateS3.isAvailable, "SeaweedFS or rclone is not installed."))
  func devicesSyncThroughS3() throws {
    let server = try PrivateS3()
    let (first, second) = try pair(on: "rclone:s3:bucket/family", environment: server.environment)
    func objects() throws -> [String] { try server.rclone("lsf", "s3:bucket/family").requireSuccess().lines }
    try first.succeed("put", "marker.secret.key", input: #""marker-secret-value""#)
    try sync(first, second, first)
    #expect(try second.succeed("get", "marker.secret.key").text == #""marker-secret-value""#)

    let before = try objects()
    try second.succeed("put", "k", input: "2")
    try sync(second)
    let added = try objects().filter { !before.contains($0) }
    #expect(added.count == 1)
    try server.rclone("copy", "s3:bucket/family", folder).requireSuccess()
    #expect(try files().count == before.count + 1)
    #expect(
      try MarkerSearch(["marker.secret.key", "marker-secret-value"]).findings(below: scratch.url) == [])

    let (object, copy) = ("s3:bucket/family/\(added[0])", "\(folder)/\(added[0])")
    try server.rclone("copyto", first.write("forged", Data(count: 5000)), object).requireSuccess()
    #expect(try first.run("sync").status == 5)
    try server.rclone("copyto", copy, object).requireSuccess()
    try sync(first)
    #expect(try first.succeed("get", "k").text == "2")

    try first.succeed("erase", "marker.secret.key", "--yes")
    try sync(first, second)
    #expect(try second.succeed("ls").lines == ["k"] && objects().count == 2)

    server.stop()
    let outage = try first.run("sync", "--json")
    #expect(outage.status == 1 && outage.errorCode == "remote_unavailable")
    #expect(
      try !FileManager.default.contentsOfDirectory(atPath: first.scratch["keys"].path).contains {
        $0.hasSuffix(".spool")
      })
  }
}
