import Foundation
import TestSupport
import Testing

/// What people do to directories. Permissions count, so root runs these as another user.
struct SurroundingsTests {
  let runner: CommandRunner

  init() throws {
    runner = try .withStore(unprivileged: true)
    try runner.succeed("put", "k", input: "1")
  }

  @Test(arguments: [
    "cp -r --no-preserve=mode store other", "mkdir other && tar -cC store --mode=a+rX . | tar -xC other",
    "rsync -r --chmod=a+rX store/ other", "mv store other", "ln -s store other",
    "cp -r store other && chmod -R a+rwX other",
  ])
  func aCopyWorksAndItsModesAreTightened(making: String) throws {
    try runner.script("umask 022; \(making)").requireSuccess()
    #expect(try runner.succeed("get", "k", "--store", "other").text == "1")
    #expect(try runner.script("find other/ -perm /077").requireSuccess().text == "")
    try runner.succeed("put", "k", "--store", "other", input: "2")
    try runner.succeed("rotate", "--store", "other")
    #expect(try runner.succeed("get", "k", "--store", "other").text == "2")
    try runner.succeed("verify", "--store", "other")
    if !making.hasPrefix("mv") && !making.hasPrefix("ln") {
      #expect(try runner.succeed("get", "k").text == "1")
    }
  }

  @Test(arguments: [false, true]) func aWriteProtectedCopyIsReadWithReadOnly(takenAfterAKill: Bool) throws {
    if takenAfterAKill {
      // The journal has the commit, and the record's own file is lost.
      let kill = "strace -o /dev/null -e inject=renameat:signal=KILL secstore put new <<< 2"
      try runner.script(
        #"\#(kill); rm store/$(secstore ls new --json --read-only | grep -o '[0-9a-f]*\.enc')"#
      )
      .requireSuccess()
    }
    try runner.script("cp -r store copy && chmod -R a-w copy keys").requireSuccess()
    defer { _ = try? runner.script("chmod -R u+w copy keys") }
    let before = try runner.scratch.contents()
    #expect(
      try runner.succeed("get", takenAfterAKill ? "new" : "k", "--store", "copy", "--read-only").text != "")
    try runner.succeed("verify", "--store", "copy", "--read-only")
    let refused = try runner.run("get", "k", "--store", "copy")
    #expect(refused.status == 1 && refused.errors.contains("--read-only"), "\(refused)")
    #expect(try runner.scratch.contents() == before)
  }

  @Test func straysFailNothingAndSurviveEverything() throws {
    let foreign = String(repeating: "0", count: 32)
    let strays = [
      ".DS_Store", ".stfolder", "\(foreign).enc", "catalog/\(foreign).page", "x (conflicted copy).enc",
    ]
    try runner.script(
      #"cd store; mkdir "$2"; for name in "$1" "$2/inner" "$3" "$4" "$5"; do echo stray > "$name"; done"#,
      strays[0], strays[1], strays[2], strays[3], strays[4]
    ).requireSuccess()
    try runner.script(
      """
      set -e
      secstore put other <<< 2; secstore erase other --yes; secstore rotate; secstore key forget --yes
      strace -o /dev/null -e inject=fdatasync:signal=KILL:when=2 secstore put k <<< 3 || secstore get k
      secstore export; secstore status; secstore repair --rebuild-catalog --yes
      """
    ).requireSuccess()
    let listed = try runner.succeed("verify", "--json").json()["strays"] as? [String]
    #expect(listed?.filter { !$0.hasSuffix(".dropped") } == strays)
    try runner.succeed("destroy", "--yes")
    #expect(
      try Array(runner.scratch.contents(of: "store").values) == strays.map { _ in Data("stray\n".utf8) })
  }

  @Test func anEarlierCopyIsRefusedAcrossARotationUntilAccepted() throws {
    try runner.script(
      "cp -a store old && secstore rotate && secstore put k <<< 2 && rm -r store && mv old store"
    )
    .requireSuccess()
    #expect(try runner.run("get", "k", "--json").errorCode == "rolled_back")
    #expect(try runner.run("put", "k", input: "3").status == 5)
    try runner.succeed("repair", "--accept-rollback", "--yes")
    #expect(try runner.succeed("get", "k").text == "1")
  }

  @Test func anUnreadableRecordIsNotTakenForAbsentOrDamaged() throws {
    let file = try #require(try runner.succeed("ls", "--json").json()["file"] as? String)
    try runner.script("chmod 0 store/$1", file).requireSuccess()
    #expect(try runner.run("get", "k", "--json").errorCode == "permission_denied")
  }
}
