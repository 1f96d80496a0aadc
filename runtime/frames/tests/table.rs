use jaot_frames::*;

const CODE: u32 = 0x0200_0000;

fn load(writer: TableWriter) -> FrameTable {
    let mut bytes = writer.finish();
    bytes.resize(bytes.len().next_multiple_of(4), 0);
    let words: Vec<u32> = bytes.chunks(4).map(|word| u32::from_ne_bytes(word.try_into().unwrap())).collect();
    // SAFETY: the table is aligned and never freed.
    unsafe { FrameTable::at(words.leak().as_ptr() as usize) }
}

fn plain(return_address: u32) -> SiteDescription<'static> {
    let layout = FrameLayout { size: 16, saved: 0 };
    SiteDescription { return_address, layout, handler: None, positions: &[], values: encode_values(&[], &[]).leak() }
}

#[test]
fn finds_exactly_the_return_addresses() {
    assert!(load(TableWriter::new(CODE)).site(CODE as usize).is_none());
    let addresses = [5000, 0, 5, 255, 256, 261, 1023].map(|offset| CODE + offset);
    let mut writer = TableWriter::new(CODE);
    for address in addresses {
        writer.add(&SiteDescription { handler: Some(CODE + 256), ..plain(address) });
    }
    let table = load(writer);
    for pc in CODE - 300..CODE + 6000 {
        let expected = addresses.contains(&pc).then_some(Some(CODE as usize + 256));
        assert_eq!(table.site(pc as usize).map(|site| site.handler()), expected);
    }
    assert!(table.site(usize::MAX).is_none());
}

#[test]
fn describes_a_frame() {
    let positions = [Position { method: 0x3800_0100, offset: 65535 }, Position { method: 0x3800_0000, offset: 7 }];
    let narrow = |location| Operand { location, wide: false };
    let wide = |location| Operand { location, wide: true };
    let state = [
        Scope { slots: vec![(0, narrow(Location::Constant(-1))), (300, narrow(Location::Stack(4)))], locked: None },
        Scope { slots: vec![(1, wide(Location::Stack(8)))], locked: Some(wide(Location::Register(Register::R12))) },
    ];
    let mut writer = TableWriter::new(CODE);
    writer.add(&SiteDescription {
        layout: FrameLayout { size: 48, saved: Register::Rbx.bit() | Register::R15.bit() },
        positions: &positions,
        values: &encode_values(
            &[Location::Stack(16), Location::Register(Register::R12), Location::Stack(8), Location::Constant(0)],
            &state,
        ),
        ..plain(CODE + 9)
    });
    let site = load(writer).site(CODE as usize + 9).unwrap();
    assert_eq!(site.handler(), None);
    assert_eq!(site.positions().collect::<Vec<_>>(), positions);

    let stack: [usize; 6] = [9 << 32, 0x7000, 0, 0xb, 0xf, 0x1234];
    let sp = stack.as_ptr() as usize;
    let mut registers = Registers { r12: 0x5000, sp, ..Registers::default() };
    let mut roots = Vec::new();
    // SAFETY: `stack` is a frame of the site's size.
    let scopes = unsafe {
        site.for_each_root(&registers, |object| roots.push(object));
        let scopes = site.frame_state(&registers);
        site.pop(&mut registers);
        scopes
    };
    assert_eq!(roots, [0x5000, 0x7000]);
    assert_eq!(scopes[0], ScopeState { position: positions[0], slots: vec![(0, 0xffff_ffff), (300, 9)], locked: 0 });
    assert_eq!(scopes[1], ScopeState { position: positions[1], slots: vec![(1, 0x7000)], locked: 0x5000 });
    assert_eq!(
        registers,
        Registers { rbx: 0xb, r15: 0xf, r12: 0x5000, sp: sp + 48, pc: 0x1234, ..Registers::default() }
    );
}
