import FoundationEssentials
import SecureStorage

extension Flag {
  static let summarizing: [Flag] = [group] + measures.map(\.flag)

  fileprivate static let group: Flag = Flag(
    "--group", value: "FIELD[:day|month|year]", "Count the records for each value, or each day, month or year"
  )
  fileprivate static let measures: [(flag: Flag, measure: @Sendable (String) -> Summary.Measure)] = [
    (Flag("--sum", value: "FIELD", "Print the sum of this field"), { .sum($0) }),
    (Flag("--avg", value: "FIELD", "Print its average"), { .average($0) }),
    (Flag("--min", value: "FIELD", "Print its lowest value"), { .minimum($0) }),
    (Flag("--max", value: "FIELD", "Print its highest value"), { .maximum($0) }),
  ]
}

extension Arguments {
  /// Nil if no flag asks for one.
  func summary() -> Summary? {
    guard Flag.summarizing.contains(where: has) else { return nil }
    let grouping = value(.group).map { argument in
      let (field, suffix) = argument.splittingSuffix(oneOf: ["day", "month", "year"])
      return Summary.Grouping(field, per: suffix.flatMap(Summary.Period.init))
    }
    return Summary(by: grouping, measuring: Flag.measures.compactMap { value($0.flag).map($0.measure) })
  }
}

extension Context {
  /// A single figure is printed alone, and more as a table.
  func print(_ groups: [Summary.Group], of summary: Summary) throws {
    let isGrouped = summary.grouping != nil
    let measures = Flag.measures.map(\.flag).filter(arguments.has).map { String($0.name.dropFirst(2)) }
    let names = (isGrouped ? ["group"] : []) + ["count"] + measures
    func cells(of group: Summary.Group) -> [String] {
      (isGrouped ? [group.key?.text ?? ""] : []) + [String(group.count)]
        + group.measures.map { $0?.text ?? "" }
    }
    let format = arguments.value(.findFormat)
    if isJSON || format == "jsonl" {
      for group in groups {
        var fields: JSONFields =
          isGrouped ? ["group": group.key, "count": group.count] : ["count": group.count]
        for (name, value) in zip(measures, group.measures) { fields.add(name, value) }
        try output.json(fields)
      }
    } else if format == nil, !isGrouped, measures.count + (arguments.has(.count) ? 1 : 0) == 1 {
      for group in groups { try output.line(cells(of: group).last ?? "") }
    } else {
      var table = try TablePrinter(header: names, isCSV: format == "csv", output: output)
      for group in groups { try table.add(cells(of: group)) }
      try table.finish()
    }
  }
}

extension Summary.Scalar: JSONWritable {
  package func write(to output: inout Bytes) {
    if json.first == UInt8(ascii: "\"") { text.write(to: &output) } else { output.append(text: text) }
  }
}
