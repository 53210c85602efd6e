use super::*;

const TABLE: &str = "id,text\n1,One";

fn plan(text: &str) -> Result<Dated> {
    let folder = folder(&[("plan.csv", text), ("a.csv", TABLE), ("b/1.csv", TABLE)]);
    read_dated(&folder.path().join("plan.csv"), &Options::default(), &mut |_| {})
}

#[test]
fn a_plan_gives_editions_with_all_it_states() {
    let editions = plan(
        "File;Standard;Version;Effective from;Published;Valid to;Labels;Partial\n\
         a.csv;S;1.10;13.01.2026;;30.06.2026;hr, legal;yes\nb\\;S;;2026-07-01;2026-05-02",
    );
    let [first, second] = &editions.unwrap().editions[..] else { panic!("two editions") };
    let one = [crate::Paragraph::new("1", crate::Content::text("One"))];
    let bare = |edition: &crate::Edition| crate::Edition {
        place: None,
        days: Default::default(),
        origin: None,
        reader: "library/1".into(),
        ..edition.clone()
    };
    let stated = crate::Edition::new("S", at("2026-01-13"), one.clone()).named("1.10").replace();
    assert_eq!(bare(first), stated.until(at("2026-07-01")).labels(["hr", "legal"]).partial());
    let stated =
        crate::Edition::new("S", at("2026-07-01"), one).replace().published(at("2026-05-02"));
    assert_eq!(bare(second), stated);
    assert!(second.place.as_ref().unwrap().ends_with("plan.csv, line 3"));
}

#[test]
fn bad_plans_are_refused() {
    let plan = |rest| plan(&format!("file,standard,version,effective_from,published{rest}"));
    assert_refused(plan("\na.csv,S,1,2026-01-01\nb,S,1,2026-01-01"), &["line 3: line 2 already"]);
    assert_refused(plan("\nc.csv,S,1,2026-01-01"), &["line 2", "\"c.csv\""]);
    assert_refused(plan("\na.csv,S,1"), &["line 2", "effective_from is missing"]);
    assert_refused(plan("\nplan.csv,S,1,2026-01-01"), &["line 2", "this is a plan"]);
    assert_refused(plan(",lables\na.csv,S,1,2026-01-01,,hr"), &["did you mean \"labels\""]);
    let corrected = plan("\na.csv,S,1,2026-01-01,2025-12-01\nb,S,1,2026-01-01,2026-02-01");
    assert_eq!(corrected.unwrap().editions.len(), 2);
}

fn mapping(text: &str) -> Result<Vec<String>> {
    let pairs = with_file("map", text, |path| read_mapping(&path))?;
    Ok(pairs.iter().map(|(old, new)| format!("{old}>{new}")).collect())
}

#[test]
fn mappings_give_a_pair_for_each_part_of_a_split_or_merge() {
    let mut files = vec![
        "V1.1,2.1\n1.1,2.2\n1.2,2.2\n1.3,\n",
        "New ID;Note;Old ID\nS#2.1;split;v4.9-1.1\n2.2;merged;1.1, 1.2\n2.3;added;",
    ];
    if cfg!(feature = "documents") {
        files.push(
            "v4.9-1.1:\n  tag: SPLIT TO v4.10-2.1,\n    v4.10-2.2\n\
             v4.9-1.2:\n  tag: DELETED, MERGED TO v4.10-2.2\nv4.9-1.3:\n  tag: DELETED",
        );
        files.push(
            "v5.0-2.1:\n  tag: SPLIT FROM v4.0-1.1\nv5.0-2.2:\n  tag: COVERS v4.0-1.1, v4.0-1.2",
        );
    }
    for file in files {
        assert_eq!(mapping(file).unwrap(), ["1.1>2.1", "1.1>2.2", "1.2>2.2"], "{file}");
    }
    assert_refused(mapping("Some notes"), &["maps no id"]);
    assert_refused(mapping("1,2,3"), &["line 1", "more than two"]);
}

#[test]
#[cfg(feature = "documents")]
fn both_asvs_mappings_run_from_old_to_new() {
    let Some(folder) = crate::testing::shared("corpora/owasp-asvs/mappings") else { return };
    for name in ["mapping_v4.0.3_to_v5.0.0.yml", "mapping_v5.0.0_to_v4.0.3.yml"] {
        let pairs = read_mapping(&folder.join(name)).unwrap();
        for (old, new) in [("2.1.1", "6.2.1"), ("1.5.1", "2.1.1"), ("1.5.1", "2.1.2")] {
            assert!(pairs.contains(&(old.into(), new.into())), "{name}: {old} to {new}");
        }
    }
}
