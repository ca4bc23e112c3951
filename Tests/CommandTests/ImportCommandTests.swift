import Foundation
import TestSupport
import Testing

struct ImportCommandTests {
  let runner: CommandRunner

  init() throws { runner = try CommandRunner.withStore() }

  @Test(.enabled(if: Samples.areAvailable, "needs ../shared/samples"))
  func patientDataComesBackByteForByte() throws {
    let files = try FileManager.default.contentsOfDirectory(
      at: Samples.url("fhir"), includingPropertiesForKeys: nil)
    var expected: [String: String] = [:]
    for line in try files.flatMap({ try Data(contentsOf: $0).split(separator: 0x0A) }) {
      let resource = try JSONDecoder().decode(Resource.self, from: line)
      expected["\(resource.resourceType)/\(resource.id)"] = String(decoding: line, as: UTF8.self)
    }
    let keys = expected.keys.sorted()
    let imported = try runner.run(["import", "--json", "--key", "{resourceType}/{id}"] + files.map(\.path))
    #expect(try imported.requireSuccess().json()["imported"] as? Int == 2830)
    #expect(try runner.succeed("ls").lines == keys)
    #expect(try runner.succeed("get", keys[0]).text == expected[keys[0]])
    try runner.succeed("rotate")
    #expect(try runner.succeed("inspect", keys[0], "--json").json()["keyGeneration"] as? Int == 2)
    try runner.succeed("verify")
    let lines = keys.map { #"{"key":"\#($0)","value":\#(expected[$0] ?? "")}"# + "\n" }
    let isSame = try runner.succeed("export").output == Data(lines.joined().utf8)
    #expect(isSame)
  }

  private struct Resource: Decodable {
    let resourceType: String
    let id: String
  }

  @Test(.enabled(if: Samples.areAvailable, "needs ../shared/samples"))
  func movesInFromNeuroGuide() throws {
    let (directory, key) = (
      Samples.url("neuroguide/SecureStorage").path, Samples.url("neuroguide/master.key").path
    )
    #expect(try runner.run("import", "--neuroguide", directory).status == 2)
    try runner.succeed("import", "--neuroguide", directory, "--legacy-key", key)
    let expected = try String(contentsOf: Samples.url("neuroguide/expected.jsonl"), encoding: .utf8)
    #expect(try Set(runner.succeed("export").lines) == Set(expected.split(separator: "\n").map(String.init)))
  }

  @Test func badInputNamesItsPlaceAndStoresNothing() throws {
    try runner.write("good.csv", "id\n1\n")
    try runner.write("bad.jsonl", "{\"id\":2}\n{\"id\":3,diagnosis}\n")
    let outcome = try runner.run("import", "good.csv", "bad.jsonl", "--key", "{id}")
    #expect(outcome.status == 2)
    #expect(outcome.errors.contains("line 2, column 9 of bad.jsonl") && !outcome.errors.contains("diagnosis"))
    #expect(try runner.run("import", "good.csv", "absent.csv", "--key", "{id}").status == 2)
    #expect(try runner.succeed("ls").lines.isEmpty)
  }

  @Test func aConflictNeedsReplace() throws {
    try runner.succeed("import", "--key", "{id}", input: "id,a\n1,old\n")
    #expect(try runner.run("import", "-", "--key", "{id}", input: "id,a\n1,new\n").status == 6)
    try runner.succeed(
      "import", "--key", "{id}", "--replace", "--dry-run", "--read-only", input: "id,a\n1,new\n")
    #expect(try runner.succeed("get", "1").text.contains("old"))
    try runner.succeed("import", "--key", "{id}", "--replace", input: "id,a\n1,new\n")
    #expect(try runner.succeed("get", "1").text.contains("new"))
  }

  @Test func exportPipesIntoAnImportOfTheSameStore() throws {
    let padding = String(repeating: "x", count: 600)
    try runner.succeed(
      "import", "--key", "a{id}", input: "id,p\n" + (0..<700).map { "\($0),\(padding)\n" }.joined())
    try runner.script(#"set -o pipefail; secstore export | sed 's/"key":"a/"key":"b/' | secstore import"#)
      .requireSuccess()
    #expect(try runner.succeed("ls", "b").lines.count == 700)
    let closed = try runner.script("secstore export | head -1")
    #expect(closed.lines.count == 1 && closed.errors.isEmpty)
  }

  @Test func anExportedFileReplacesAnotherOnlyWithForce() throws {
    try runner.succeed("put", "k", input: "1\n")
    try runner.write("out.csv", "mine")
    #expect(try runner.run("export", "-o", "out.csv").status == 6)
    try runner.succeed("export", "--format", "csv", "-o", "out.csv", "--force")
    #expect(try runner.script("stat -c %a out.csv; cat out.csv").text == "600\nkey,value\r\nk,1\r\n")
  }

  @Test func aKilledImportLeavesNoRecordAndNoFile() throws {
    let before = try FileManager.default.contentsOfDirectory(atPath: runner.store.path).count
    let script = """
      mkfifo pipe; secstore import pipe --key '{id}' & importer=$!
      exec 3> pipe
      for i in $(seq 400); do printf '{"id":%d,"p":"%2000s"}\\n' $i ''; done >&3
      until [ $(ls store | wc -l) -gt 100 ]; do kill -0 $importer || exit 1; sleep 0.02; done
      kill -9 $importer; wait; true
      """
    try runner.script(script).requireSuccess()
    #expect(try runner.succeed("ls").lines.isEmpty)
    #expect(try FileManager.default.contentsOfDirectory(atPath: runner.store.path).count == before)
  }
}
