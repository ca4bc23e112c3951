import Foundation
import TestSupport
import Testing

/// Two stores that sync through the real rclone, with a local folder behind it.
@Suite struct RcloneCommandTests {
  let devices: SyncCommandTests
  let first: CommandRunner
  let second: CommandRunner
  var remote: URL { devices.scratch["remote"] }

  init() throws {
    devices = try SyncCommandTests()
    (first, second) = try devices.pair(on: "rclone::local:\(devices.folder)")
  }

  /// A runner whose rclone runs some shell lines first. In them, `$real` is rclone itself.
  func intercepting(_ runner: CommandRunner, with lines: String) throws -> CommandRunner {
    try runner.script(
      #"mkdir -p bin; printf '#!/bin/bash\nreal=%s\n%s\nexec $real "$@"\n' "$(command -v rclone)" "$1" >bin/rclone; chmod +x bin/rclone"#,
      lines
    ).requireSuccess()
    var intercepted = runner
    intercepted.environment["PATH"] = "\(runner.scratch["bin"].path):\(runner.environment["PATH"] ?? "")"
    return intercepted
  }

  @Test func settingsMeantForOtherWorkAreIgnored() throws {
    let settings = [
      "RCLONE_DRY_RUN": "true", "RCLONE_EXCLUDE": "*", "RCLONE_MIN_AGE": "1d", "RCLONE_MAX_SIZE": "1B",
      "RCLONE_PROGRESS": "true", "RCLONE_CSV": "true", "RCLONE_MAX_DELETE": "0", "RCLONE_SUFFIX": ".old",
      "RCLONE_INTERACTIVE": "true", "RCLONE_MAX_TRANSFER": "1B", "RCLONE_ABSOLUTE": "true",
    ]
    var (sender, receiver) = (first, second)
    sender.environment.merge(settings) { $1 }
    receiver.environment.merge(settings) { $1 }
    try sender.succeed("put", "k", input: "1")
    for _ in 0..<2 { try sender.succeed("sync", "--snapshot") }
    #expect(try devices.files().count == 1)
    try receiver.succeed("sync")
    #expect(try receiver.succeed("get", "k").text == "1")
  }

  @Test func deletionsBypassTheTrashOrSayThatTheyCouldNot() throws {
    try first.succeed("sync")
    var noting = try intercepting(first, with: #"[ $1 = delete ] && env >"$HOME/settings""#)
    noting.environment["RCLONE_CONFIG_MINE_USE_TRASH"] = "true"
    #expect(try !noting.succeed("sync", "--snapshot").errors.contains("trash"))
    #expect(
      try Set(first.script("cat settings").lines).isSuperset(of: [
        "RCLONE_DRIVE_USE_TRASH=false", "RCLONE_B2_HARD_DELETE=true", "RCLONE_ONEDRIVE_HARD_DELETE=true",
        "RCLONE_CONFIG_MINE_USE_TRASH=false",
      ]))
    let refusing = try intercepting(first, with: #"[ "$RCLONE_ONEDRIVE_HARD_DELETE" ] && exit 1"#)
    #expect(try refusing.succeed("sync", "--snapshot").errors.contains("Empty the trash"))
    #expect(try devices.files().count == 1)
  }

  @Test func anInterruptedUploadIsRemovedByItsSender() throws {
    try first.succeed("sync")
    let partial = try #require(devices.files().first) + ".9f3a61c2.partial"
    for name in [partial, "holiday.mp4.9f3a61c2.partial"] {
      try Data("x".utf8).write(to: remote.appending(path: name))
    }
    try second.succeed("sync", "--snapshot")
    #expect(try devices.files().contains(partial))
    try first.succeed("put", "k", input: "1")
    try first.succeed("sync")
    #expect(try devices.files().filter { $0.hasSuffix(".partial") } == ["holiday.mp4.9f3a61c2.partial"])
  }

  @Test func noMoreIsDownloadedThanTheSenderSigned() throws {
    try first.succeed("put", "k", input: "\"\(String(repeating: "x", count: 1_200_000))\"")
    try first.succeed("sync")
    let file = remote.appending(path: try #require(devices.files().first))
    let sound = try Data(contentsOf: file)
    for (start, words) in [(sound, "is altered"), (Data(), "is forged")] {
      try start.write(to: file)
      #expect(truncate(file.path, 1 << 30) == 0)
      // Writing more than 16 MiB to one file would fail.
      let outcome = try second.script("ulimit -f 16384; secstore sync")
      #expect(outcome.status == 5 && outcome.errors.contains(words), "\(outcome)")
    }
    let understating = try intercepting(
      second, with: #"[ $1 = lsf ] && { $real "$@" | sed 's/^[0-9]*/9/'; exit; }"#)
    #expect(
      try understating.script("ulimit -f 131072; secstore sync").errors.lowercased().contains("max transfer"))
    try sound.write(to: file)
    try second.succeed("sync")
    #expect(try second.succeed("get", "k").output.count == 1_200_002)
  }

  @Test(arguments: ["", "exit 1"]) func aSnapshotSentDuringTheDownloadIsTakenInstead(ending: String) throws {
    try first.succeed("sync")
    try first.succeed("put", "k", input: "1")
    let racing = try intercepting(
      second,
      with: """
        if [ $1 = copy ] && mkdir "$HOME/once" 2>/dev/null; then
          secstore --store \(first.store.path) --key-file \(first.keyFile.path) sync --snapshot </dev/null; \(ending)
        fi
        """)
    #expect(try !racing.succeed("sync").errors.contains("warning"))
    #expect(try second.succeed("get", "k").text == "1")
  }
}
