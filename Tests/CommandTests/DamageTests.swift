import Foundation
import TestSupport
import Testing

@Suite struct DamageTests {
  let runner: CommandRunner

  init() throws {
    runner = try .withStore()
    for key in ["victim", "other", "bystander"] { try runner.succeed("put", key, input: "\"\(key) now\"") }
  }

  private func file(of key: String) throws -> String {
    try "store/" + #require(runner.succeed("ls", key, "--json").json()["file"] as? String)
  }

  private func flipByte(of file: String) throws {
    var bytes = try Data(contentsOf: runner.scratch[file])
    bytes[100] ^= 1
    try bytes.write(to: runner.scratch[file])
  }

  @Test(arguments: [
    "flip", #"truncate -s -1 "$1""#, #"truncate -s 11 "$1""#, #"truncate -s 0 "$1""#, #"rm "$1""#,
    #"mv "$1" held; mv "$2" "$1"; mv held "$2""#, #"cp older "$1""#,
  ])
  func aDamagedRecordIsNamedAndTheOthersStillRead(damage: String) throws {
    try runner.script(#"cp "$1" older"#, file(of: "victim")).requireSuccess()
    try runner.succeed("put", "victim", input: "\"newer\"")
    let victim = try file(of: "victim")
    if damage == "flip" {
      try flipByte(of: victim)
    } else {
      try runner.script(damage, victim, file(of: "other")).requireSuccess()
    }

    let read = try runner.run("get", "victim")
    #expect(read.status == 5 && read.errors.contains("victim") && read.output.isEmpty, "\(read)")
    #expect(try runner.succeed("get", "bystander").text == "\"bystander now\"")

    let inspection = try runner.run("inspect", "victim", "--json")
    #expect(inspection.status == 5)
    #expect(try inspection.json()["sound"] as? Bool == false)

    let verification = try runner.run("verify", "--json")
    #expect(verification.status == 5)
    #expect(try verification.json()["ok"] as? Bool == false)
    let problems = try #require(verification.json()["problems"] as? [[String: Any]])
    #expect(problems.contains { $0["key"] as? String == "victim" && "store/\($0["file"] ?? "")" == victim })
  }

  @Test func repairAloneOnlySaysWhatItWouldDo() throws {
    try flipByte(of: file(of: "victim"))
    let plan = try runner.run("repair", "--yes")
    #expect((plan.text + plan.errors).contains("--drop victim"), "\(plan)")
    #expect(try runner.run("repair", "--drop", "victim", "--json").errorCode == "not_confirmed")
    #expect(try runner.run("get", "victim").status == 5)
    try runner.succeed("repair", "--drop", "victim", "--yes")
    #expect(try runner.succeed("ls").lines == ["bystander", "other"])
    try runner.succeed("verify")
  }

  @Test func aLostCatalogIsRebuilt() throws {
    try runner.script("rm -r store/catalog").requireSuccess()
    #expect(try runner.run("get", "other").status == 5)
    let plan = try runner.run("repair")
    #expect((plan.text + plan.errors).contains("--rebuild-catalog"), "\(plan)")
    try runner.succeed("repair", "--rebuild-catalog", "--yes")
    #expect(try runner.succeed("get", "other").text == "\"other now\"")
  }

  @Test func aRolledBackStoreIsRefusedUntilAccepted() throws {
    try runner.script("cp -a store old; echo 2 | secstore put other; rm -r store; mv old store")
      .requireSuccess()
    #expect(try runner.run("get", "other").status == 5)
    try runner.succeed("repair", "--accept-rollback", "--yes")
    #expect(try runner.succeed("get", "other").text == "\"other now\"")
  }

  @Test func rotationOverADamagedRecordFinishesTheRest() throws {
    try flipByte(of: file(of: "victim"))
    let outcome = try runner.run("rotate")
    #expect(outcome.status == 5 && outcome.errors.contains("victim"), "\(outcome)")
    #expect(try runner.succeed("inspect", "other", "--json").json()["keyGeneration"] as? Int == 2)
    try runner.succeed("put", "victim", input: "1")
    try runner.succeed("rotate")
    try runner.succeed("verify")
  }

  @Test func straysAreNamedAndKept() throws {
    let strays = [".DS_Store", ".stfolder", "x (conflicted copy).enc", "z\u{1B}[2J"]
    try runner.script(#"cd store; mkdir .stfolder; touch .DS_Store "$1" "$2""#, strays[2], strays[3])
      .requireSuccess()
    for line in ["rm other", "erase victim", "rotate", "status"] {
      try runner.run(line.components(separatedBy: " ") + ["--yes"]).requireSuccess()
    }
    #expect(try runner.succeed("verify", "--json").json()["strays"] as? [String] == strays)
    #expect(try runner.succeed("verify").text.contains(#"z\u001b[2J"#))
    try runner.succeed("repair", "--rebuild-catalog", "--yes")
    try runner.succeed("destroy", "--yes")
    #expect(try FileManager.default.contentsOfDirectory(atPath: runner.store.path).sorted() == strays)
  }

  @Test func aRepairThatCannotReplaceTheAnchorSaysWhatIsDone() throws {
    let runner = try CommandRunner.withStore()
    try runner.succeed("put", "k", input: "1")
    let failing = runner.injecting("unlinkat:error=EIO", at: runner.scratch["keys"].path)
    let outcome = try failing.run("repair", "--rebuild-catalog", "--yes")
    #expect(outcome.status == 1 && outcome.errors.contains("The store is repaired"), "\(outcome)")
    try runner.succeed("repair", "--rebuild-catalog", "--yes")
    #expect(try runner.succeed("get", "k").text == "1")
  }
}
