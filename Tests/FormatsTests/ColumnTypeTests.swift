import Primitives
import TestSupport
import Testing

@testable import Formats

struct ColumnTypeTests {
  /// A table whose column `v` has these cells, given with bars between them.
  private func read(
    _ cells: String, name: String = "v", separator: String = ",", _ rules: TypeRules? = TypeRules()
  ) throws
    -> ReadFile
  {
    let rows = cells.split(separator: "|", omittingEmptySubsequences: false).map {
      "k\(separator)\"\($0)\"\n"
    }
    return try ReadFile("id\(separator)\(name)\n" + rows.joined()) { $0.types = rules }
  }

  private func values(_ file: ReadFile) -> String {
    file["v"].joined(separator: "|").replacing("\"", with: "'")
  }

  @Test(arguments: [
    "-1234.5|25000|0.25|1234567", "-1234,5|25000|0,25|1234567", "-1,234.5|25,000|.25|1,234,567",
    "-1.234,5|25.000|0,25|1.234.567", "-1\u{A0}234,5|25 000|0,25|1\u{202F}234\u{202F}567",
    "-1'234.5|25’000|0.25|1'234'567", "(1,234.5)|25,000|0.25|12,34,567", "−1234.5|+25000|0.25|1234567",
    "– 1234.5| 25000 |0.25|1234567", "1.234,5-|25.000|,25|1234567", "－１２３４．５|２５，０００|０.２５|١٢٣٤٥٦٧",
    "-1.2345E+03|2.5e4|25e-2|1.234567E+06",
  ])
  func everySpellingOfANumberGivesTheSameValue(cells: String) throws {
    for separator in [",", ";"] {
      #expect(try values(read(cells, separator: separator)) == "-1234.5|25000|0.25|1234567")
    }
  }

  @Test(arguments: [
    "1955-03-14|2016-11-03", "14/03/1955|03/11/2016", "3/14/1955|11/3/2016", "14.03.1955|3.11.2016",
    "14. 3. 1955|3. 11. 2016.", "14-03-1955|03-11-2016", "1955/03/14|2016.11.3", "14 Mar 1955|3-NOV-2016",
    "March 14, 1955|Thursday, Nov. 3rd, 2016", "14. März 1955|3 de noviembre de 2016", "14MAR1955|03nov2016",
    "1955年3月14日|２０１６／１１／０３", "14 mars 1955|2016-Nov-03",
  ])
  func everySpellingOfADateGivesTheSameValue(cells: String) throws {
    #expect(try values(read(cells)) == "'1955-03-14'|'2016-11-03'")
  }

  @Test(arguments: [
    ("2024-03-21 17:05:00", "17:05:00"), ("21/03/2024 17:05", "17:05:00"), ("3/21/2024 5:05 PM", "17:05:00"),
    ("3/21/2024 12:05:09 am", "00:05:09"), ("21 Mar 2024, 12:05 p.m.", "12:05:00"),
    ("2024-03-21T17:05:00.250Z", "17:05:00.250Z"), ("2024-03-21 17:05:00 +0100", "17:05:00+01:00"),
    ("Thu, 21 Mar 2024 17:05:00 GMT", "17:05:00Z"), ("2024-03-21T17:05:00-05:00", "17:05:00-05:00"),
  ])
  func keepsTheTimeAndItsZone(cell: String, time: String) throws {
    #expect(try values(read(cell)) == "'2024-03-21T\(time)'")
  }

  @Test(arguments: [
    "007|8|12", "1234567890123456789|5", "+4915550101234|+15550101234", "12E3|7E5", "1.2.3|10.0.0.1",
    "555-0101|12-05-4432",
    "12|a|b", "31/02/2024|2023-02-29", "08:30|17:05", "14/03/55|03/11/16", "12%|$5",
  ])
  func leavesAsTextWhatIsNoNumberOrDate(cells: String) throws {
    #expect(try read(cells).documents == read(cells, nil).documents)
  }

  @Test func keepsEveryDigit() throws {
    #expect(
      try values(read("71,50|0,1234567890123456789|1717228800000|1,5e+300"))
        == "71.50|0.1234567890123456789|1717228800000|1.5e300")
  }

  @Test func keepsAndCountsStrayCells() throws {
    let numbers = try read("Low|5,5|n/a||#DIV/0!|about 7|6")
    #expect(values(numbers) == "'Low'|5.5|'n/a'|''|'#DIV/0!'|'about 7'|6")
    #expect(
      numbers.hasNote("4 cells in the column \"v\" are not numbers and were kept as text, first at line 2"))
    let dates = try read("14/03/1955|31/02/2024")
    #expect(values(dates) == "'1955-03-14'|'31/02/2024'")
    #expect(dates.hasNote("1 cell in the column \"v\" is not a date"))
  }

  @Test func saysWhyAColumnStaysText() throws {
    #expect(try read("14/03/55|3-Nov-16").hasNote("year of two digits"))
    #expect(try read("007|1,5").hasNote("leading zeros"))
    #expect(try read("1,5|a|b").hasNote("most are not"))
  }

  @Test func refusesAColumnThatCouldBeReadTwoWays() throws {
    expectRefusal("\"v\" could be read day first or month first, as at line 3", advice: .chooseDateOrder) {
      try read("01/01/2000|04/03/1955")
    }
    expectRefusal("day first at line 2 of in, but month first at line 3", advice: .chooseDateOrder) {
      try read("14/03/1955|03/14/1955")
    }
    expectRefusal("cannot be read month first", advice: .chooseDateOrder) {
      try read("14/03/1955|04/03/1955", TypeRules(isDayFirst: false))
    }
    expectRefusal("\"v\" could be read", advice: .chooseDecimalMark) { try read("1,234|5") }
    expectRefusal("\"v\" could be read", advice: .chooseDecimalMark) { try read("1.234|5", separator: ";") }
    expectRefusal("but with a decimal comma", advice: .chooseDecimalMark) { try read("1.5|2,5") }
  }

  @Test func aDecimalCommaInOneColumnCastsDoubtOnPointsInAnother() throws {
    let table = "id\tweight\tsteps\n1\t52,3\t1.234\n2\t7,5\t12.500\n"
    expectRefusal("\"steps\" could be read", advice: .chooseDecimalMark) {
      try ReadFile(table) { $0.types = TypeRules() }
    }
    #expect(
      try ReadFile(table) { $0.types = TypeRules(hasDecimalPoint: false) }["steps"] == ["1234", "12500"])
    #expect(try ReadFile(table).hasNote(#""weight" and "steps""#, advice: .convertTypes))
  }

  @Test func saysWhenAColumnOverrulesTheMarkThatWasGiven() throws {
    let file = try read("1,2|3", TypeRules(hasDecimalPoint: true))
    #expect(file["v"] == ["1.2", "3"] && file.hasNote("were read with a decimal comma"))
  }

  @Test func pointsOutDatesOfEightDigits() throws {
    let advice = ImportAdvice.nameSerialDates(column: "born")
    #expect(try ReadFile("id,born\n1,19550314\n").hasNote("like 20240310", advice: advice))
    #expect(try ReadFile("id,born\n1,19551314\n").notes == [])
  }

  @Test func theUserSettlesWhatTheCellsLeaveOpen() throws {
    #expect(try values(read("04/03/1955", TypeRules(isDayFirst: true))) == "'1955-03-04'")
    #expect(try values(read("04/03/1955", TypeRules(isDayFirst: false))) == "'1955-04-03'")
    #expect(try values(read("1,234|5", TypeRules(hasDecimalPoint: true))) == "1234|5")
    #expect(try values(read("1,234|5", TypeRules(hasDecimalPoint: false))) == "1.234|5")
    #expect(try values(read("1.5|2,5", TypeRules(hasDecimalPoint: true))) == "1.5|'2,5'")
    let standard = try read("1.020|1.005")
    #expect(
      values(standard) == "1.020|1.005" && standard.hasNote("decimal point", advice: .chooseDecimalMark))
  }

  @Test func theLastCellDecidesForTheFirst() throws {
    let file = try read(String(repeating: "04/03/1955|", count: 300) + "03/14/1955")
    #expect(file["v"].first == #""1955-04-03""# && file.hasNote("month first, as line 302"))
  }

  @Test func eachColumnIsDecidedAloneAndKeysFollow() throws {
    let file = try ReadFile("id;a;b;c;d\n007;14/03/1955;03/14/1955;1,5;1.5\n", key: "{id}/{a}") {
      $0.types = TypeRules()
    }
    #expect(file.documents == [#"{"id":"007","a":"1955-03-14","b":"1955-03-14","c":1.5,"d":1.5}"#])
    #expect(file.keys == ["007/1955-03-14"])
    #expect(
      try ReadFile("key,n\r\n1.50,'-1.5\r\n", key: nil) { $0.types = TypeRules() }.documents == [
        #"{"n":-1.5}"#
      ])
  }

  @Test func readsSerialDatesOnlyInANamedColumn() throws {
    let rules = TypeRules(serialDateColumns: ["V"])
    #expect(
      try values(read("20162|59|61|60|20240310|14/03/1955", rules))
        == "'1955-03-14'|'1900-02-28'|'1900-03-01'|'60'|'2024-03-10'|'1955-03-14'")
    #expect(
      try values(read("45361,3541666667|45384", rules)) == "'2024-03-10T08:30:00'|'2024-04-02T00:00:00'")
    #expect(try values(read("20162")) == "20162")
    for rules in [TypeRules(), nil] {
      #expect(
        try read("20162", name: "Born", rules).hasNote(
          "serial dates", advice: .nameSerialDates(column: "Born")))
    }
    expectRefusal("no column \"V\"", code: .invalidArgument) { try read("1", name: "w", rules) }
  }

  @Test(arguments: [
    "52,3|70", "1,234|5", "(5)|7", "5-|7", "−5", "５", " 5", "14.03.1955", "04/03/1955", "3 Nov 2016",
    "2024/03/10",
  ])
  func withoutTypesANoteNamesALocalSpelling(cells: String) throws {
    let file = try read(cells, nil)
    #expect(values(file) == "'\(cells.replacing("|", with: "'|'"))'")
    #expect(file.hasNote("column \"v\" have a local spelling", advice: .convertTypes))
  }

  @Test func inJSONOnlyTopLevelFieldsInALocalSpellingAreConverted() throws {
    let text = """
      {"id": "1", "kg": "52,3", "born": "14 Mar 1955", "at": "2024-03-10 08:30", "in": {"kg": "1,5"}, "s": 45361}
      {"kg":7.10e1,"id":"2","born":null}
      """
    let expected = [
      #"{"id": "1", "kg": 52.3, "born": "1955-03-14", "at": "2024-03-10 08:30", "in": {"kg": "1,5"}, "s": "2024-03-10"}"#,
      #"{"kg":7.10e1,"id":"2","born":null}"#,
    ]
    #expect(try ReadFile(text) { $0.types = TypeRules(serialDateColumns: ["s"]) }.documents == expected)
    let plain = try ReadFile(text)
    #expect(plain.documents.joined(separator: "\n") == text)
    #expect(
      plain.hasNote("\"kg\"", advice: .convertTypes) && plain.hasNote("\"born\"", advice: .convertTypes))
    expectRefusal("as at line 2 of in", advice: .chooseDateOrder) {
      try ReadFile(#"{"data":[{"id":1},"# + "\n" + #"{"id":2,"born":"04/03/1955"}]}"#) {
        ($0.recordPath, $0.types) = ("data", TypeRules())
      }
    }
  }

  @Test func theNoteCoversLateRowsButNotStandardSpellings() throws {
    #expect(
      try read(String(repeating: "999|", count: 600) + "1,000", nil).hasNote("\"v\"", advice: .convertTypes))
    for cells in [
      "1.234|-5|1e-04|007", "2024-03-10|2024-03-10 08:30:00|2024-03-10T08:30:00+01:00", "a|b|1,5",
    ] {
      #expect(try read(cells, nil).notes == [])
    }
  }
}
