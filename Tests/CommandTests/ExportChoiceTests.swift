import Foundation
import TestSupport
import Testing

struct ExportChoiceTests {
  let runner: CommandRunner

  init() throws {
    runner = try CommandRunner.withStore()
    let lines = """
      {"id":1,"name":[{"family":"Muñoz","given":["A","B"]}],"z":-1.25,"note":"=1+1"}
      {"id":2,"name":[{"family":"Li, Wen"}],"z":0.40,"note":null}
      {"id":3,"z":7}
      """
    try runner.succeed("import", "--key", "p/{id}", input: lines)
  }

  @Test(arguments: [["--where", "z<1"], ["--filter", "name.family like munoz or z = 7", "--where", "id>0"]])
  func choosesTheRecordsThatFindDoes(conditions: [String]) throws {
    for fields in [[], ["--fields", "z,name.family"]] {
      let exported = try runner.run(["export", "p/"] + conditions + fields).requireSuccess()
      #expect(exported.lines.count == 2)
      #expect(try exported.output == runner.run(["find", "p/"] + conditions + fields).output)
    }
  }

  @Test func writesNestedFieldsAsColumnsForExcel() throws {
    let rows = [
      "\u{FEFF}key,name.0.family,name.given,z,note", #"p/1,Muñoz,"[""A"",""B""]",-1.25,'=1+1"#,
      #"p/2,"Li, Wen",,0.40,"#, "p/3,,,7,",
    ]
    let exported = try runner.succeed("export", "--excel", "--fields", "name.0.family,name.given,z,note")
    #expect(exported.output == Data(rows.map { $0 + "\r\n" }.joined().utf8))
    #expect(try runner.run("export", "--excel", "--format", "jsonl").status == 2)
  }

  @Test func saysWhatMayNotBeMeant() throws {
    #expect(try runner.succeed("export", "--excel", "--fields", "nmae").errors.contains("\"nmae\""))
    #expect(try runner.succeed("export", "--excel").errors.contains("--fields"))
  }

  @Test func aChosenTableComesBackUnchanged() throws {
    try runner.succeed("import", "--key", "t/{id}", input: "id,name,z\n01,Zoë,-1.25\n02,Håkon,0.4\n")
    let table = try runner.succeed("export", "--excel", "--filter", "name in (Zoë, Håkon)").output
    #expect(table == Data("\u{FEFF}key,id,name,z\r\nt/01,01,Zoë,-1.25\r\nt/02,02,Håkon,0.4\r\n".utf8))
    let again = try runner.run(["import", "--update", "--json"], input: table).requireSuccess()
    #expect(try again.json()["unchanged"] as? Int == 2)
  }

  @Test(arguments: ["", "--filter 'allergy exists'"])
  func writesNoColumnNameIfTheReadCannotBeLogged(conditions: String) throws {
    try runner.succeed("import", "--key", "t/{id}", input: "id,allergy\n1,latex\n")
    let export = "secstore export t/ --format csv \(conditions)"
    #expect(try runner.script(export).text.hasPrefix("key,id,allergy"))
    let text = try runner.script("(trap '' XFSZ; ulimit -f 1; \(export)) 2>&1 | cat").text
    #expect(text.contains("File too large") && !text.contains("allergy"), "\(text)")
  }

  @Test func logsOnlyTheRecordsThatItWrites() throws {
    try runner.succeed("export", "--format", "csv", "--where", "z=7")
    let log = try runner.succeed("audit", "--type", "data_accessed", "--json").text
    #expect(log.contains("p/3") && !log.contains("p/1"))
  }
}
