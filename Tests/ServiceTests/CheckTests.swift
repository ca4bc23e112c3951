import Foundation
import Profiles
import StoreTestSupport
import TestSupport
import Testing

struct CheckTests {
  private func findings(_ runner: CommandRunner, _ flags: String...) throws -> (Int32, [String]) {
    let outcome = try runner.run(["check", "--json"] + flags)
    let findings = try outcome.json()["findings"] as? [[String: Any]] ?? []
    return (outcome.status, findings.compactMap { $0["code"] as? String })
  }

  @Test func timeMakesBackupsStaleAndRotationDueAndFlagsOld() throws {
    let (place, clock, age) = (try ScratchStore(), ManualClock(), try AgeTool())
    let store = try place.open { $0.clock = clock }
    func codes(since: Date? = nil) throws -> [StoreError.Code] {
      try store.checkHealth(maximumBackupAge: .seconds(26 * 3600), flaggedSince: since).findings.map(\.code)
    }
    #expect(try store.checkHealth().isHealthy && codes() == [.backupStale])
    _ = try store.backup(to: .file(place.scratch["backup"]), for: .recipients([age.recipient]))
    let start = clock.now
    try store.log(AuditEvent("break_glass", isFlagged: true))
    #expect(try codes() == [.flaggedEvents])
    clock.advance(by: .seconds(25 * 3600))
    #expect(try codes() == [] && codes(since: start) == [.flaggedEvents])
    clock.advance(by: .seconds(366 * 86_400))
    #expect(try codes() == [.rotationDue, .backupStale])
  }

  @Test func damageExitsWithFiveAndAnIncompleteBackupDoesNotCount() throws {
    let runner = try CommandRunner.withStore()
    try runner.succeed("put", "k", input: "1")
    #expect(try runner.succeed("check").text == "" && findings(runner) == (0, []))
    #expect(try runner.run("check", "--max-backup-age", "nan").status == 2)
    let file = try #require(try runner.succeed("ls", "--json").json()["file"] as? String)
    try ScratchStore.flip(runner.store.appending(path: file))
    #expect(try runner.run("backup", "b.age", "--recipient", AgeTool().recipient).status == 5)
    #expect(try findings(runner, "--max-backup-age", "1") == (5, ["record_damaged", "backup_stale"]))
    #expect(try runner.run("check", "--read-only").lines.map { $0.prefix(15) } == ["record_damaged:"])
    try ScratchStore.flip(runner.store.appending(path: "catalog/head"))
    #expect(try findings(runner) == (5, ["catalog_damaged"]))
  }

  @Test func aStateDirectoryThatCannotBeWrittenIsFound() throws {
    let runner = try CommandRunner.withStore()
    #expect(
      try findings(runner, "--state-dir", runner.write("file", "") + "/state") == (
        1, ["no_rollback_protection"]
      ))
  }

  @Test func aNearlyFullFileSystemIsFoundAndALargeOneIsNot() throws {
    var runner = try CommandRunner.withStore()
    try runner.write(
      "room.c",
      """
      #include <stdlib.h>
      #include <sys/statvfs.h>
      int statvfs(const char *path, struct statvfs *found) {
        long total = atol(getenv("TOTAL"));
        *found = (struct statvfs){.f_frsize = 4096, .f_blocks = total, .f_bavail = total / 20,
                                  .f_files = total, .f_favail = total / 20};
        return 0;
      }
      """)
    try runner.script("gcc -shared -fPIC -o room.so room.c").requireSuccess()
    runner.environment["LD_PRELOAD"] = runner.scratch["room.so"].path
    runner.environment["TOTAL"] = "100000"
    #expect(try findings(runner) == (1, ["low_space", "low_inodes"]))
    runner.environment["TOTAL"] = "100000000"
    #expect(try findings(runner) == (0, []))
  }

  @Test func conflictsAndSilentDevicesAreFound() throws {
    let (here, there) = (try CommandRunner.withStore(), try CommandRunner.withStore())
    for (index, (device, other)) in [(here, there), (there, here)].enumerated() {
      try device.succeed("sync", "add", "home", here.scratch["remote"].path)
      try device.succeed("sync", "trust", "home", other.succeed("sync", "id").lines.joined(), "--yes")
      try device.succeed("put", "k", input: "\(index)")
    }
    #expect(try findings(here) == (0, []) && findings(here, "--max-silence", "0") == (1, ["peer_silent"]))
    for device in [here, there, here] { try device.succeed("sync") }
    #expect(try findings(here) == (1, ["unresolved_conflicts"]))
    try here.succeed("sync", "resolve", "k", "--keep", "current")
    #expect(try findings(here) == (0, []))
    #expect(try findings(here, "--max-silence", "0") == (1, ["peer_silent"]))
  }
}
